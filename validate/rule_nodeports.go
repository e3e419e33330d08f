package validate

import (
	"cmp"
	"fmt"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// A nodePort is a node port that a Service requests. A healthCheckNodePort has no protocol.
type nodePort struct {
	number   int64
	protocol string
	path     Path
}

// nodePorts returns the node ports that a Service requests. It ignores hooks, which may be deleted
// before the next Service is created.
func (r *resource) nodePorts() (ports []nodePort) {
	spec := r.object["spec"]
	serviceType := fieldpath.As[string](spec, "type")
	if !r.is("", "Service") || r.hooks != nil || serviceType != "NodePort" && serviceType != "LoadBalancer" {
		return nil
	}
	for i, port := range fieldpath.As[[]any](spec, "ports") {
		protocol := cmp.Or(fieldpath.As[string](port, "protocol"), "TCP")
		path := fieldpath.New("spec", "ports").Item(i).Child("nodePort")
		ports = append(ports, nodePort{fieldpath.As[int64](port, "nodePort"), protocol, path})
	}
	healthCheck := fieldpath.As[int64](spec, "healthCheckNodePort")
	ports = append(ports, nodePort{healthCheck, "", fieldpath.New("spec", "healthCheckNodePort")})
	return slices.DeleteFunc(ports, func(port nodePort) bool { return port.number == 0 })
}

// duplicateNodePort reports a node port that is requested twice. A node port belongs to one Service in
// the whole cluster, whatever the protocol or namespace.
func duplicateNodePort(b *releaseIndex, m *Member) (problems []Problem) {
	for i, port := range m.nodePorts {
		differs := func(other nodePort) bool { return other.number != port.number }
		earlier := slices.DeleteFunc(slices.Clone(m.nodePorts[:i]), differs)
		clashes := func(other nodePort) bool { return other.protocol == port.protocol || port.protocol == "" }
		var reason string
		switch holder := b.byNodePort[port.number]; {
		case holder.ID != m.ID && len(earlier) == 0:
			reason = holder.String() + " asks for it too"
		case !m.invalid && slices.ContainsFunc(earlier, clashes): // otherwise Check has reported the repeat
			reason = "the Service asks for it twice"
		default:
			continue
		}
		p := m.problem(rule.DuplicateNodePort, port.path, fmt.Sprint("duplicate node port ", port.number), reason)
		p = p.withEvidence(b.byNodePort[port.number].name)
		problems = append(problems, p.withHint("choose another port, or leave it out to get a free one"))
	}
	return problems
}
