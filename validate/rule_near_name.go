package validate

import (
	"fmt"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

// nearName finds a reference that misses an object of the release by a slip.
func nearName(b *bundle, m *Member) []Problem {
	var problems []Problem
	for _, r := range m.references {
		if b.referent(r) != nil {
			continue
		}
		meant, certain := spelling.Suggest(r.to.Name, namesOf(b.byKind[shelf{r.to.Kind, r.to.Namespace}]))
		if meant != "" && !inOneSeries(r.to.Name, meant) {
			p := m.warn(rule.NearName, r.path, fmt.Sprintf("unknown %s %s", r.to.Kind, quote(r.to.Name)), "the release has one of nearly that name")
			problems = append(problems, p.suggestingIf(meant, certain))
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
