package validate

import (
	"fmt"
	"slices"

	"helm-validate/internal/base/rule"
)

// ingressPort reports a backend port that the release's own Service does not have.
func ingressPort(b *releaseIndex, m *Member) []Problem {
	var problems []Problem
	for _, r := range m.references {
		backend := b.referent(r)
		if backend == nil || backend.service == nil {
			continue
		}
		for _, wanted := range r.parts {
			ports := backend.service.portsBy(wanted.path.Field())
			// The port name use-annotation tells the AWS load balancer controller to read an annotation instead.
			if wanted.name != "" && wanted.name != "use-annotation" && !slices.Contains(ports, wanted.name) {
				reason := fmt.Sprintf("%s has %s", backend, onlyList(ports))
				p := m.warn(rule.IngressPort, wanted.path, "unknown backend port "+wanted.name, reason).
					withEvidence(backend.name).withEvidence(ports...)
				problems = append(problems, p.suggestNearest(wanted.name, slices.Values(ports)))
			}
		}
	}
	return problems
}

// portsBy lists the ports by "name" or by "number".
func (s *service) portsBy(field string) (ports []string) {
	for _, port := range s.ports {
		if field == "number" {
			ports = append(ports, port.number)
		} else if port.name != "" {
			ports = append(ports, port.name)
		}
	}
	return ports
}
