package validate

import (
	"fmt"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// servicePortName reports a targetPort name that none of the Service's pods has.
func servicePortName(b *releaseIndex, m *Member) []Problem {
	workloads := b.selected(m)
	if len(workloads) == 0 {
		return nil
	}
	var names []string
	for _, workload := range workloads {
		names = append(names, workload.pods.portNames...)
	}
	var problems []Problem
	for i, port := range m.service.ports {
		if name := port.targetName; name != "" && !slices.Contains(names, name) {
			path := fieldpath.New("spec", "ports").Item(i).Child("targetPort")
			reason := fmt.Sprintf("%s has %s", workloads[0], onlyList(names))
			p := m.warn(rule.ServicePortName, path, "no port is named "+quote(name), reason).
				withEvidence(workloads[0].name).withEvidence(names...)
			problems = append(problems, p.suggestNearest(name, slices.Values(names)))
		}
	}
	// A headless Service exists for DNS, which works as long as one of its ports is valid.
	if m.service.headless && len(problems) < len(m.service.ports) {
		return nil
	}
	return problems
}
