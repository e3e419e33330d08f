package operation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/validate"
)

type nodePort struct {
	path   validate.Path
	number int64
}

// nodePortsOf returns those that a Service asks for.
func nodePortsOf(service map[string]any) (ports []nodePort) {
	if service["kind"] != "Service" || service["apiVersion"] != "v1" {
		return nil
	}
	for path, value := range fieldpath.Walk(service["spec"]) {
		if number, _ := value.(int64); number != 0 && (path.Field() == "nodePort" || path.Field() == "healthCheckNodePort") {
			ports = append(ports, nodePort{fieldpath.New("spec").Join(path), number})
		}
	}
	return ports
}

func hasNodePort(service map[string]any, number int64) bool {
	return slices.ContainsFunc(nodePortsOf(service), func(port nodePort) bool { return port.number == number })
}

// isImpossiblePort reports whether a field is a node port that is in no range. A dry run lets it through.
func isImpossiblePort(service map[string]any, field validate.Path) bool {
	return slices.ContainsFunc(nodePortsOf(service), func(port nodePort) bool {
		return slices.Equal(port.path, field) && (port.number < 0 || port.number > math.MaxUint16)
	})
}

// checkNodePorts finds the new ones that are outside the default range, which a dry run lets
// through. They are errors only if the cluster shows that it has that range.
func (f *forecast) checkNodePorts(ctx context.Context, known []judge.Problem) (problems []judge.Problem) {
	for _, s := range f.steps {
		for _, port := range nodePortsOf(s.Object()) {
			isReported := func(p judge.Problem) bool {
				return p.Document == s.Document && !p.Warning && slices.Equal(p.Path, port.path)
			}
			inRange := cluster.FirstNodePort <= port.number && port.number <= cluster.LastNodePort
			if inRange || !s.read || hasNodePort(s.live, port.number) || slices.ContainsFunc(known, isReported) {
				continue
			}
			p := validate.Problem{
				Rule: rule.ClusterRefusal, Path: port.path, Warning: !f.client.HasDefaultNodePorts(ctx),
				Message: fmt.Sprintf("node port %d in %s is outside the range of %d to %d", port.number, s, cluster.FirstNodePort, cluster.LastNodePort),
			}
			if p.Warning {
				p.Message += " (the cluster may have another range)"
			}
			problems = append(problems, judge.Problem{Problem: p, Document: s.Document, Remote: true})
		}
	}
	return problems
}
