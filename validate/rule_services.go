package validate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

// A service summarises the spec of a Service of any type but ExternalName.
type service struct {
	selector map[string]string
	headless bool
	ports    []servicePort
}

// A servicePort is a port of a Service. Absent fields are empty, and so is targetName for a numeric targetPort.
type servicePort struct{ name, number, targetName string }

func (r *resource) service() *service {
	spec := r.object["spec"]
	if !r.is("", "Service") || fieldpath.As[string](spec, "type") == "ExternalName" {
		return nil
	}
	s := &service{selector: fieldpath.Texts(fieldpath.As[map[string]any](spec, "selector"))}
	s.headless = fieldpath.As[string](spec, "clusterIP") == "None"
	for _, port := range fieldpath.As[[]any](spec, "ports") {
		number, _ := fieldpath.Text(fieldpath.As[any](port, "port"))
		name, target := fieldpath.As[string](port, "name"), fieldpath.As[string](port, "targetPort")
		s.ports = append(s.ports, servicePort{name, number, target})
	}
	return s
}

// selected returns the workloads whose pods a Service selects. It returns nil for other kinds.
func (b *releaseIndex) selected(m *Member) (workloads []*Member) {
	if m.service == nil || len(m.service.selector) == 0 {
		return nil
	}
	for _, workload := range b.labelled(m)[0] {
		if len(m.service.misses(workload)) == 0 {
			workloads = append(workloads, workload)
		}
	}
	return workloads
}

// labelled returns, for each label of a Service's selector, the workloads that have it. The shortest lists come first.
func (b *releaseIndex) labelled(m *Member) (lists [][]*Member) {
	for _, key := range slices.Sorted(maps.Keys(m.service.selector)) {
		lists = append(lists, b.byLabel[podLabel{m.ID.Namespace, key, m.service.selector[key]}])
	}
	slices.SortStableFunc(lists, func(a, b []*Member) int { return len(a) - len(b) })
	return lists
}

// misses returns the keys of the selector that a workload's pods do not match.
func (s *service) misses(workload *Member) (keys []string) {
	for key, wanted := range s.selector {
		if label, present := workload.pods.labels[key]; !present || label != wanted {
			keys = append(keys, key)
		}
	}
	return keys
}

// serviceSelector reports a Service that would select the release's pods but for one label. If more labels differ,
// or the pods have no similar label, the Service may be meant for pods from elsewhere.
func serviceSelector(b *releaseIndex, m *Member) []Problem {
	if m.service == nil || len(m.service.selector) == 0 || len(b.selected(m)) > 0 {
		return nil
	}
	candidates := b.workloads[m.ID.Namespace]
	if lists := b.labelled(m); len(lists) > 1 {
		candidates = slices.Concat(lists[0], lists[1]) // a workload that lacks one label is in one of any two lists
	}
	for _, workload := range candidates {
		if missed := m.service.misses(workload); len(missed) == 1 && workload.hooks == nil {
			if problems := b.nearMiss(m, workload, missed[0]); problems != nil {
				return problems
			}
		}
	}
	return nil
}

// nearMiss returns a problem if the one selector key that a workload does not match looks like a mistake.
func (b *releaseIndex) nearMiss(m, workload *Member, key string) []Problem {
	warn := func(reason string) Problem {
		path := fieldpath.New("spec", "selector", key)
		return m.warn(rule.ServiceSelector, path, "selector matches no pod", workload.String()+" has "+reason).
			withEvidence(workload.name, workload.pods.labels[key])
	}
	labels, wanted := workload.pods.labels, m.service.selector[key]
	actual, labelled := labels[key]
	if !labelled {
		if meant, certain := spelling.Suggest(key, maps.Keys(labels)); meant != "" && labels[meant] == wanted {
			return []Problem{warn("no pod label "+key).atKey().suggest(meant, certain)}
		}
		return nil
	}
	differs := warn(fmt.Sprintf("the pod label %s: %s", key, quote(actual)))
	switch {
	case spelling.IsSimilar(wanted, actual):
		return []Problem{differs.suggest(actual, spelling.IsTypo(wanted, actual))}
	case len(m.service.selector) > 1 && b.runsOnly(workload): // the other labels identify this release
		return []Problem{differs}
	}
	return nil
}

// runsOnly reports whether a workload is the only source of pods that the release has in its namespace.
func (b *releaseIndex) runsOnly(workload *Member) bool {
	return !b.hasCustomResources && !slices.ContainsFunc(b.workloads[workload.ID.Namespace], func(other *Member) bool {
		return other != workload && other.hooks == nil
	})
}

// servicePortName reports a targetPort name that none of the Service's pods has.
func servicePortName(b *releaseIndex, m *Member) []Problem {
	workloads := b.selected(m)
	if len(workloads) == 0 {
		return nil
	}
	var names []string
	for _, workload := range workloads {
		names = append(names, workload.pods.portNames...)
	}
	var problems []Problem
	for i, port := range m.service.ports {
		if name := port.targetName; name != "" && !slices.Contains(names, name) {
			path := fieldpath.New("spec", "ports").Item(i).Child("targetPort")
			reason := fmt.Sprintf("%s has %s", workloads[0], onlyList(names))
			p := m.warn(rule.ServicePortName, path, "no port is named "+quote(name), reason).
				withEvidence(workloads[0].name).withEvidence(names...)
			problems = append(problems, p.suggestNearest(name, slices.Values(names)))
		}
	}
	// A headless Service exists for DNS, which works as long as one of its ports is valid.
	if m.service.headless && len(problems) < len(m.service.ports) {
		return nil
	}
	return problems
}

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
		case !m.invalid && slices.ContainsFunc(earlier, clashes): // if it is invalid, Check has reported this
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
