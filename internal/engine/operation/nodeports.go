package operation

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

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

// nodePortsOf returns the node ports that a Service requests.
func nodePortsOf(service map[string]any) (ports []nodePort) {
	if service["kind"] != "Service" || service["apiVersion"] != "v1" {
		return nil
	}
	for path, value := range fieldpath.Walk(service["spec"]) {
		isNodePort := path.Field() == "nodePort" || path.Field() == "healthCheckNodePort"
		if number, _ := value.(int64); number != 0 && isNodePort {
			ports = append(ports, nodePort{fieldpath.New("spec").Join(path), number})
		}
	}
	return ports
}

func hasNodePort(service map[string]any, number int64) bool {
	return slices.ContainsFunc(nodePortsOf(service), func(port nodePort) bool { return port.number == number })
}

func isPortTaken(a cluster.Answer) bool {
	return a.Refusal != nil && strings.Contains(a.Refusal.Message, "port is already allocated")
}

// tryOwnNodePorts repeats the dry run of a Service without the node ports that the server picks. Unlike a real request,
// a dry run can pick a number that a later port of the same Service requests, and then report that number as taken.
func (f *predictor) tryOwnNodePorts(ctx context.Context, s *step) (cluster.Answer, error) {
	// Only a Service of type LoadBalancer can tell the server to pick no node ports.
	service := fieldpath.New("spec", "type").With(s.Object(), "LoadBalancer")
	service = fieldpath.New("spec", "allocateLoadBalancerNodePorts").With(service, false)
	request, err := f.request(s, service.(map[string]any))
	if err != nil {
		return cluster.Answer{}, err
	}
	return f.client.Try(ctx, request)
}

// isImpossiblePort reports whether a field is a node port outside 0 to 65535. A dry run does not notice that.
func isImpossiblePort(service map[string]any, field validate.Path) bool {
	return slices.ContainsFunc(nodePortsOf(service), func(port nodePort) bool {
		return slices.Equal(port.path, field) && (port.number < 0 || port.number > math.MaxUint16)
	})
}

// checkHeldNodePorts reports a node port that another Service of the installed release still holds when Helm requests
// it. Helm updates Services in order and deletes the old ones last, so a renamed Service cannot keep its node port. The
// check skips the Services whose dry run was answered, because the server reports the conflict itself.
func (f *predictor) checkHeldNodePorts(answers map[*step]answer) {
	holders := map[int64]*renderer.Document{}
	for _, d := range f.Installed {
		if d.Head().Kind == "Service" && f.PhaseOf(d) == Manifest {
			for _, port := range nodePortsOf(f.currentState(d)) {
				holders[port.number] = d
			}
		}
	}
	if len(holders) == 0 {
		return
	}
	manifests := f.manifests()
	staying := f.byIdentity(manifests)
	answered := stepsOf(answers)
	sent := map[validate.Identity]bool{}
	for _, d := range manifests {
		for id := range f.byIdentity([]*renderer.Document{d}) {
			sent[id] = true
		}
		for _, port := range nodePortsOf(d.Object()) {
			holder := holders[port.number]
			if holder == nil || answered[d] != nil {
				continue
			}
			id := f.Checker.Validator.Identify(holder.Object())
			// Another rule reports a port that two of the new Services request.
			if sent[id] || hasNodePort(staying[id], port.number) {
				continue
			}
			p := validate.Problem{
				Rule: rule.DuplicateNodePort, Path: port.path,
				Message: fmt.Sprintf("node port %d in %s is still held by the installed %s when Helm asks for it",
					port.number, d, holder),
				Hint: fmt.Sprintf("choose another port, or delete %s before the upgrade", holder),
			}
			if f.hookMay(writeVerbs, id) {
				p.Warning, p.Message = true, p.Message+" (a hook may free it first)"
			}
			f.report(d, p)
		}
	}
}

// checkNodePorts reports new node ports outside the default range, which a dry run does not notice.
// They are errors only if the cluster is known to use the default range.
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
				Message: fmt.Sprintf("node port %d in %s is outside the range of %d to %d", port.number, s,
					cluster.FirstNodePort, cluster.LastNodePort),
			}
			if p.Warning {
				p.Message += " (the cluster may have another range)"
			}
			problems = append(problems, judge.Problem{Problem: p, Document: s.Document, Remote: true})
		}
	}
	return problems
}
