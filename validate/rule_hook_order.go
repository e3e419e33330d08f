package validate

import (
	"fmt"
	"slices"
	"strconv"

	"helm-validate/internal/fieldpath"
)

// hookOrder finds a pre-install hook whose pod needs an object that Helm creates only
// after the hook has finished. The first install then waits until it times out.
func hookOrder(b *bundle, m *member) []Problem {
	if !slices.Contains(m.hooks, "pre-install") || !m.is("batch", "Job") && !m.is("", "Pod") {
		return nil // Helm waits only for these two
	}
	var problems []Problem
	for _, r := range m.references() {
		copies := b.byIdentity[Identity{Kind: r.kind, Namespace: m.id.Namespace, Name: r.name}]
		inTime := slices.ContainsFunc(copies, func(needed *member) bool {
			return slices.Contains(needed.hooks, "pre-install") && needed.hookWeight() <= m.hookWeight()
		})
		if len(copies) > 0 && !inTime {
			problems = append(problems, m.warn("hook-order", r.path, fmt.Sprintf("%s is needed too early", copies[0]), "Helm creates it only after this pre-install hook has finished").
				hinting(fmt.Sprintf("make %s a pre-install hook of lower weight", copies[0])))
		}
	}
	return problems
}

func (m *member) hookWeight() int {
	weight, _ := strconv.Atoi(fieldpath.As[string](m.object, "metadata", "annotations", "helm.sh/hook-weight"))
	return weight
}
