package validate

import (
	"fmt"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// servicePortName finds a targetPort that names no port of the pods behind the Service.
func servicePortName(b *bundle, m *Member) []Problem {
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
			p := m.warn(rule.ServicePortName, path, "no port is named "+quote(name), fmt.Sprintf("%s has %s", workloads[0], listed(names))).
				withEvidence(workloads[0].name).withEvidence(names...)
			problems = append(problems, p.suggestingAmong(name, slices.Values(names)))
		}
	}
	// A headless Service is there for DNS, which works as long as one of its ports does.
	if m.service.headless && len(problems) < len(m.service.ports) {
		return nil
	}
	return problems
}
