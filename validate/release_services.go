package validate

import (
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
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
