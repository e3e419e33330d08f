package validate

import (
	"fmt"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

// nearName reports a reference that looks like a typo for an object of the release.
func nearName(b *releaseIndex, m *Member) []Problem {
	var problems []Problem
	for _, r := range m.references {
		if b.referent(r) != nil {
			continue
		}
		meant, certain := spelling.Suggest(r.to.Name, namesOf(b.byKind[kindInNamespace{r.to.Kind, r.to.Namespace}]))
		if meant != "" && !inOneSeries(r.to.Name, meant) {
			what := fmt.Sprintf("unknown %s %q", r.to.Kind, r.to.Name)
			p := m.warn(rule.NearName, r.path, what, "the release has one with a very similar name")
			problems = append(problems, p.suggest(meant, certain))
		}
	}
	return problems
}

// inOneSeries reports whether two similar names probably differ on purpose, like db-0 and db-1, or shop and shop-ca.
func inOneSeries(a, b string) bool {
	const numbering = "0123456789"
	stem := func(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }
	short := len(a)-len(stem(a)) <= len("-ca") && len(b)-len(stem(b)) <= len("-ca")
	numbered := strings.TrimRight(a, numbering) == strings.TrimRight(b, numbering)
	return numbered || stem(a) == b || stem(b) == a || short && stem(a) == stem(b)
}
