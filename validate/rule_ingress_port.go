package validate

import (
	"fmt"
	"slices"

	"helm-validate/internal/base/rule"
)

// ingressPort finds a backend port that the release's own Service does not have.
func ingressPort(b *bundle, m *Member) []Problem {
	var problems []Problem
	for _, r := range m.references {
		backend := b.referent(r)
		if backend == nil || backend.service == nil {
			continue
		}
		for _, wanted := range r.parts {
			ports := backend.service.portsBy(wanted.path.Field())
			// use-annotation is how the AWS load balancer controller is told to look elsewhere.
			if wanted.name != "" && wanted.name != "use-annotation" && !slices.Contains(ports, wanted.name) {
				p := m.warn(rule.IngressPort, wanted.path, "unknown backend port "+wanted.name, fmt.Sprintf("%s has %s", backend, listed(ports))).
					withEvidence(backend.name).withEvidence(ports...)
				problems = append(problems, p.suggestingAmong(wanted.name, slices.Values(ports)))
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
