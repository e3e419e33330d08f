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
// If a port repeats both its name and its number, only one of the two warnings is shown.
func markMinor(problems []judge.Problem, documents []*renderer.Document) {
	targetPorts := sync.OnceValue(func() []string { return targetPortsOf(documents) })
	isSelected := func(port judge.Problem) bool {
		name := fieldpath.As[string](port.Path.At(port.Document.Object()), "name")
		return name == "" || slices.Contains(targetPorts(), name)
	}
	for i, p := range problems {
		switch {
		case serverSays(p, "duplicate port name"):
			problems[i].Minor = !isSelected(p)
		case serverSays(p, "duplicate port definition"):
			problems[i].Minor = slices.ContainsFunc(problems, func(other judge.Problem) bool {
				return other.Document == p.Document && slices.Equal(other.Path, p.Path.Parent()) && isSelected(other)
			})
		default:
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
