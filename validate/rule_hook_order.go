package validate

import (
	"fmt"
	"slices"
	"strconv"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// hookOrder reports a pre-install hook whose pod needs an object that Helm creates only after the hook has
// finished. The first install then waits until it times out.
func hookOrder(b *releaseIndex, m *Member) []Problem {
	if !slices.Contains(m.hooks, "pre-install") || !m.is("batch", "Job") && !m.is("", "Pod") {
		return nil // Helm waits only for hooks that are Jobs or Pods
	}
	inTime := func(needed *Member) bool {
		return slices.Contains(needed.hooks, "pre-install") && needed.hookWeight <= m.hookWeight
	}
	var problems []Problem
	for _, r := range m.references {
		if copies := b.byIdentity[r.to]; len(copies) > 0 && !slices.ContainsFunc(copies, inTime) {
			p := m.warn(rule.HookOrder, r.path, fmt.Sprintf("%s is needed too early", copies[0]),
				"Helm creates it only after this pre-install hook has finished")
			problems = append(problems, p.withHint("make "+copies[0].String()+" a pre-install hook of lower weight"))
		}
	}
	return problems
}

func (r *resource) hookWeight() int {
	weight, _ := strconv.Atoi(fieldpath.As[string](r.object, "metadata", "annotations", annotation.HookWeight))
	return weight
}
