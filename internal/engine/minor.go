package engine

import (
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// This file picks out the warnings of the API server that are seldom worth reading.

func serverSays(p judge.Problem, words string) bool {
	return p.Rule == rule.ServerWarning &&
		slices.ContainsFunc(p.Evidence, func(warning string) bool { return strings.Contains(warning, words) })
}

// isAboutForeignFormat reports whether a problem is the server's warning about a format, such as int32, in a CRD
// that was generated or comes from a dependency. The server ignores such a format, and the user cannot change it.
func isAboutForeignFormat(p judge.Problem) bool {
	d := p.Document
	return serverSays(p, "unrecognized format ") &&
		(!d.Rendered() || inspect.InSubchart(d) || strings.Contains(d.Text, "controller-gen.kubebuilder.io/"))
}

// markMinor sets [judge.Problem.Minor] on the warnings about what works as it is: a pod that its namespace expressly
// allows, a dot in a workload's name, and two containers that share a port name which no Service selects.
func markMinor(problems []judge.Problem, documents []*renderer.Document) {
	targetPorts := sync.OnceValue(func() []string { return targetPortsOf(documents) })
	for i, p := range problems {
		if serverSays(p, "duplicate port name") {
			name := fieldpath.As[string](p.Path.At(p.Document.Object()), "name")
			problems[i].Minor = name != "" && !slices.Contains(targetPorts(), name)
		} else {
			problems[i].Minor = p.IsTolerated || serverSays(p, "a DNS label is recommended: [must not contain dots]")
		}
	}
}

// targetPortsOf returns the names of the container ports that the Services and PodMonitors among the documents select.
func targetPortsOf(documents []*renderer.Document) (names []string) {
	for _, d := range documents {
		if kind := d.Head().Kind; kind != "Service" && kind != "PodMonitor" {
			continue
		}
		for path, value := range fieldpath.Walk(d.Object()["spec"]) {
			if name, isName := value.(string); isName && (path.Field() == "targetPort" || path.Field() == "port") {
				names = append(names, name)
			}
		}
	}
	return names
}
