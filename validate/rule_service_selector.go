package validate

import (
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/spelling"
)

// serviceSelector finds a Service that misses the release's pods by one label. One that
// misses them widely, or by a label that they lack, may be meant for pods made elsewhere.
func serviceSelector(b *bundle, m *member) []Problem {
	selector := m.serviceSelector()
	if len(selector) == 0 || len(b.selected(m)) > 0 {
		return nil
	}
	at := fieldpath.New("spec", "selector")
	for _, workload := range b.workloads[m.id.Namespace] {
		labels, missed := workload.podLabels(), misses(selector, workload)
		if len(missed) != 1 || workload.hooks != nil {
			continue
		}
		key := missed[0]
		wanted, actual := fieldpath.As[string](selector, key), fieldpath.As[string](labels, key)
		p := m.warn("service-selector", at.Child(key), "selector matches no pod", fmt.Sprintf("%s has the pod label %s: %s", workload, key, quote(actual)))
		if _, labelled := labels[key]; !labelled {
			meant := spelling.Nearest(key, maps.Keys(labels))
			if meant == "" || labels[meant] != wanted {
				continue
			}
			return []Problem{m.warn(p.Rule, p.Path, "selector matches no pod", fmt.Sprintf("%s has no pod label %s", workload, key)).atKey().suggesting(meant)}
		}
		if spelling.Nearest(wanted, slices.Values([]string{actual})) != "" {
			return []Problem{p.suggesting(actual)}
		}
		// The rest of the selector names this release, and only one thing in it runs pods.
		if len(selector) > 1 && b.runsOnly(workload) {
			return []Problem{p}
		}
	}
	return nil
}

func (m *member) serviceSelector() map[string]any {
	if !m.is("", "Service") || fieldpath.As[string](m.object, "spec", "type") == "ExternalName" {
		return nil
	}
	return fieldpath.As[map[string]any](m.object, "spec", "selector")
}

// selected returns the workloads whose pods a Service selects.
func (b *bundle) selected(service *member) (workloads []*member) {
	selector := service.serviceSelector()
	for _, workload := range b.workloads[service.id.Namespace] {
		if len(selector) > 0 && len(misses(selector, workload)) == 0 {
			workloads = append(workloads, workload)
		}
	}
	return workloads
}

func misses(selector map[string]any, workload *member) (keys []string) {
	labels := workload.podLabels()
	for key, wanted := range selector {
		text, _ := fieldpath.Text(wanted)
		if label, present := fieldpath.Text(labels[key]); !present || label != text {
			keys = append(keys, key)
		}
	}
	return keys
}

// runsOnly is false if a custom resource or another workload could be what a Service is for.
func (b *bundle) runsOnly(workload *member) bool {
	return !b.hasCustomResources && !slices.ContainsFunc(b.workloads[workload.id.Namespace], func(other *member) bool {
		return other != workload && other.hooks == nil
	})
}
