package validate

import (
	"fmt"
	"slices"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/spelling"
)

// ingressPort finds a backend port that the release's own Service does not have.
func ingressPort(b *bundle, m *member) []Problem {
	if !m.is("networking.k8s.io", "Ingress") {
		return nil
	}
	var problems []Problem
	for _, r := range m.references() {
		service := b.named("Service", r.name, m)
		if service == nil || fieldpath.As[string](service.object, "spec", "type") == "ExternalName" {
			continue
		}
		for _, by := range []struct{ backend, service string }{{"number", "port"}, {"name", "name"}} {
			var ports []string
			for _, port := range service.each(nil, "spec.ports[]."+by.service) {
				text, _ := fieldpath.Text(port)
				ports = append(ports, text)
			}
			// use-annotation is how the AWS load balancer controller is told to look elsewhere.
			wanted, _ := fieldpath.Text(fieldpath.As[any](r.holder, "port", by.backend))
			if wanted != "" && wanted != "use-annotation" && !slices.Contains(ports, wanted) {
				p := m.warn("ingress-port", r.path.Parent().Child("port", by.backend), "unknown backend port "+wanted, fmt.Sprintf("%s has %s", service, listed(ports)))
				problems = append(problems, p.suggesting(spelling.Nearest(wanted, slices.Values(ports))))
			}
		}
	}
	return problems
}
