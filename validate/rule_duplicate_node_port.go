package validate

import (
	"cmp"
	"fmt"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// A nodePort is a port that a Service asks for on every node. That of a health check has
// no protocol.
type nodePort struct {
	number   int64
	protocol string
	path     Path
}

// nodePorts leaves out those of hooks, which may be gone before the next Service is made.
func (r *resource) nodePorts() (ports []nodePort) {
	spec := r.object["spec"]
	if !r.is("", "Service") || r.hooks != nil || !slices.Contains([]string{"NodePort", "LoadBalancer"}, fieldpath.As[string](spec, "type")) {
		return nil
	}
	for i, port := range fieldpath.As[[]any](spec, "ports") {
		protocol := cmp.Or(fieldpath.As[string](port, "protocol"), "TCP")
		ports = append(ports, nodePort{fieldpath.As[int64](port, "nodePort"), protocol, fieldpath.New("spec", "ports").Item(i).Child("nodePort")})
	}
	ports = append(ports, nodePort{fieldpath.As[int64](spec, "healthCheckNodePort"), "", fieldpath.New("spec", "healthCheckNodePort")})
	return slices.DeleteFunc(ports, func(port nodePort) bool { return port.number == 0 })
}

// duplicateNodePort finds a node port that is asked for twice. A port belongs to one Service
// in the whole cluster, whatever the protocol or the namespace.
func duplicateNodePort(b *bundle, m *Member) (problems []Problem) {
	for i, port := range m.nodePorts {
		earlier := slices.DeleteFunc(slices.Clone(m.nodePorts[:i]), func(other nodePort) bool { return other.number != port.number })
		clashes := func(other nodePort) bool { return other.protocol == port.protocol || port.protocol == "" }
		var reason string
		switch holder := b.byNodePort[port.number]; {
		case holder.id != m.id && len(earlier) == 0:
			reason = holder.String() + " asks for it too"
		case !m.invalid && slices.ContainsFunc(earlier, clashes): // or else Check has said so
			reason = "the Service asks for it twice"
		default:
			continue
		}
		problems = append(problems, m.problem(rule.DuplicateNodePort, port.path, fmt.Sprint("duplicate node port ", port.number), reason).
			hinting("choose another port, or leave it out to get a free one"))
	}
	return problems
}
