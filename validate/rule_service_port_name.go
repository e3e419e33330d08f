package validate

import (
	"fmt"
	"slices"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/spelling"
)

// servicePortName finds a targetPort that names no port of the pods behind the Service.
func servicePortName(b *bundle, m *member) []Problem {
	workloads := b.selected(m)
	if len(workloads) == 0 {
		return nil
	}
	var names []string
	for _, workload := range workloads {
		for _, name := range workload.inContainers("ports[].name") {
			names = append(names, fieldpath.As[string](name))
		}
	}
	var problems []Problem
	for path, target := range m.each(nil, "spec.ports[].targetPort") {
		if name := fieldpath.As[string](target); name != "" && !slices.Contains(names, name) {
			problems = append(problems, m.warn("service-port-name", path, "no port is named "+quote(name),
				fmt.Sprintf("%s has %s", workloads[0], listed(names))).suggesting(spelling.Nearest(name, slices.Values(names))))
		}
	}
	// A headless Service is there for DNS, which works as long as one of its ports does.
	if fieldpath.As[string](m.object, "spec", "clusterIP") == "None" && len(problems) < len(fieldpath.As[[]any](m.object, "spec", "ports")) {
		return nil
	}
	return problems
}
