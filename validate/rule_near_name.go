package validate

import (
	"fmt"
	"strings"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/spelling"
)

// nearName finds a reference that misses an object of the release by a slip.
func nearName(b *bundle, m *member) []Problem {
	references := m.references()
	if m.isBinding() {
		role := m.object["roleRef"]
		references = append(references, reference{kind: fieldpath.As[string](role, "kind"), name: fieldpath.As[string](role, "name"), path: fieldpath.New("roleRef", "name")})
	}
	if m.is("apps", "StatefulSet") {
		references = append(references, reference{kind: "Service", name: fieldpath.As[string](m.object, "spec", "serviceName"), path: fieldpath.New("spec", "serviceName")})
	}
	var problems []Problem
	for _, r := range references {
		wanted := Identity{Kind: r.kind, Namespace: m.id.Namespace, Name: r.name}
		if strings.HasSuffix(r.kind, "Role") {
			wanted.Group = m.id.Group
		}
		if r.kind == "ClusterRole" {
			wanted.Namespace = ""
		}
		if b.byIdentity[wanted] != nil {
			continue
		}
		meant := spelling.Nearest(r.name, namesOf(b.byKind[Identity{Kind: r.kind, Namespace: wanted.Namespace}]))
		if meant != "" && !inOneSeries(r.name, meant) {
			problems = append(problems, m.warn("near-name", r.path, fmt.Sprintf("unknown %s %s", r.kind, quote(r.name)), "the release has one of nearly that name").suggesting(meant))
		}
	}
	return problems
}

// inOneSeries recognises names that differ on purpose: db-0 and db-1, or shop and shop-ca.
func inOneSeries(a, b string) bool {
	const numbering = "0123456789"
	stem := func(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }
	short := len(a)-len(stem(a)) <= len("-ca") && len(b)-len(stem(b)) <= len("-ca")
	return strings.TrimRight(a, numbering) == strings.TrimRight(b, numbering) || stem(a) == b || stem(b) == a || short && stem(a) == stem(b)
}
