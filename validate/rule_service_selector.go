package validate

import (
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

// serviceSelector finds a Service that misses the release's pods by one label. One that
// misses them widely, or by a label that they lack, may be meant for pods made elsewhere.
func serviceSelector(b *bundle, m *Member) []Problem {
	if m.service == nil || len(m.service.selector) == 0 || len(b.selected(m)) > 0 {
		return nil
	}
	candidates := b.workloads[m.ID.Namespace]
	if lists := b.labelled(m); len(lists) > 1 {
		candidates = slices.Concat(lists[0], lists[1]) // what misses only one label has one of any two
	}
	for _, workload := range candidates {
		if missed := m.service.misses(workload); len(missed) == 1 && workload.hooks == nil {
			if problems := b.nearMiss(m, workload, missed[0]); problems != nil {
				return problems
			}
		}
	}
	return nil
}

// nearMiss judges the one key of a Service's selector that a workload does not match.
func (b *bundle) nearMiss(m, workload *Member, key string) []Problem {
	warn := func(reason string) Problem {
		return m.warn(rule.ServiceSelector, fieldpath.New("spec", "selector", key), "selector matches no pod", workload.String()+" has "+reason).
			withEvidence(workload.name, workload.pods.labels[key])
	}
	labels, wanted := workload.pods.labels, m.service.selector[key]
	actual, labelled := labels[key]
	if !labelled {
		if meant, certain := spelling.Suggest(key, maps.Keys(labels)); meant != "" && labels[meant] == wanted {
			return []Problem{warn("no pod label "+key).atKey().suggestingIf(meant, certain)}
		}
		return nil
	}
	differs := warn(fmt.Sprintf("the pod label %s: %s", key, quote(actual)))
	switch {
	case spelling.IsSlip(wanted, actual):
		return []Problem{differs.suggestingIf(actual, spelling.IsTypo(wanted, actual))}
	case len(m.service.selector) > 1 && b.runsOnly(workload): // the rest of the selector names this release
		return []Problem{differs}
	}
	return nil
}

// runsOnly is false if a custom resource or another workload could be what a Service is for.
func (b *bundle) runsOnly(workload *Member) bool {
	return !b.hasCustomResources && !slices.ContainsFunc(b.workloads[workload.ID.Namespace], func(other *Member) bool {
		return other != workload && other.hooks == nil
	})
}
