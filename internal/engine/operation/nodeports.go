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
	"helm-validate/renderer"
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

// checkHeldNodePorts finds a node port that another Service of the installed release still holds
// when Helm asks for it. Helm updates Services in order, and deletes the old ones last, so a renamed
// Service cannot keep its port. Where the server has answered a dry run, it has said so itself.
func (f *predictor) checkHeldNodePorts(answers map[*step]answer) {
	holders := map[int64]*renderer.Document{}
	for _, d := range f.Installed {
		if d.Head().Kind == "Service" && f.phaseOf(d) == manifest {
			for _, port := range nodePortsOf(f.currentState(d)) {
				holders[port.number] = d
			}
		}
	}
	if len(holders) == 0 {
		return
	}
	identify, manifests, answered := f.Checker.Validator.Identify, f.manifests(), stepsOf(answers)
	staying, sent := f.byIdentity(manifests), map[validate.Identity]bool{}
	for _, d := range manifests {
		for id := range f.byIdentity([]*renderer.Document{d}) {
			sent[id] = true
		}
		for _, port := range nodePortsOf(d.Object()) {
			holder := holders[port.number]
			if holder == nil || answered[d] != nil {
				continue
			}
			id := identify(holder.Object())
			// A port that two of the new Services ask for has a rule of its own.
			if sent[id] || hasNodePort(staying[id], port.number) {
				continue
			}
			p := validate.Problem{
				Rule: rule.DuplicateNodePort, Path: port.path,
				Message: fmt.Sprintf("node port %d in %s is still held by the installed %s when Helm asks for it", port.number, d, holder),
				Hint:    fmt.Sprintf("choose another port, or delete %s before the upgrade", holder),
			}
			if f.hookMay(writeVerbs, id) {
				p.Warning, p.Message = true, p.Message+" (a hook may free it first)"
			}
			f.report(d, p)
		}
	}
}

// checkNodePorts finds the new ones that are outside the default range, which a dry run lets
// through. They are errors only if the cluster shows that it has that range.
func (f *predictor) checkNodePorts(ctx context.Context, known []judge.Problem) (problems []judge.Problem) {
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
