package validate

import (
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

// serviceSelector reports a Service that would select the release's pods but for one label. If more labels differ,
// or the pods have no similar label, the Service may be meant for pods from elsewhere.
func serviceSelector(b *releaseIndex, m *Member) []Problem {
	if m.service == nil || len(m.service.selector) == 0 || len(b.selected(m)) > 0 {
		return nil
	}
	candidates := b.workloads[m.ID.Namespace]
	if lists := b.labelled(m); len(lists) > 1 {
		candidates = slices.Concat(lists[0], lists[1]) // a workload that lacks one label is in one of any two lists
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

// nearMiss returns a problem if the one selector key that a workload does not match looks like a mistake.
func (b *releaseIndex) nearMiss(m, workload *Member, key string) []Problem {
	warn := func(reason string) Problem {
		path := fieldpath.New("spec", "selector", key)
		return m.warn(rule.ServiceSelector, path, "selector matches no pod", workload.String()+" has "+reason).
			withEvidence(workload.name, workload.pods.labels[key])
	}
	labels, wanted := workload.pods.labels, m.service.selector[key]
	actual, labelled := labels[key]
	if !labelled {
		if meant, certain := spelling.Suggest(key, maps.Keys(labels)); meant != "" && labels[meant] == wanted {
			return []Problem{warn("no pod label "+key).atKey().suggest(meant, certain)}
		}
		return nil
	}
	differs := warn(fmt.Sprintf("the pod label %s: %s", key, quote(actual)))
	switch {
	case spelling.IsSimilar(wanted, actual):
		return []Problem{differs.suggest(actual, spelling.IsTypo(wanted, actual))}
	case len(m.service.selector) > 1 && b.runsOnly(workload): // the other labels identify this release
		return []Problem{differs}
	}
	return nil
}

// runsOnly reports whether a workload is the only source of pods that the release has in its namespace.
func (b *releaseIndex) runsOnly(workload *Member) bool {
	return !b.hasCustomResources && !slices.ContainsFunc(b.workloads[workload.ID.Namespace], func(other *Member) bool {
		return other != workload && other.hooks == nil
	})
}
