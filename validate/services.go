package validate

import (
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
)

// A service is the spec of a Service that is not an alias for an external name.
type service struct {
	selector map[string]string
	headless bool
	ports    []servicePort
}

// A servicePort has "" for what is left out, and for a target that is a number.
type servicePort struct{ name, number, targetName string }

func (r *resource) service() *service {
	spec := r.object["spec"]
	if !r.is("", "Service") || fieldpath.As[string](spec, "type") == "ExternalName" {
		return nil
	}
	s := &service{selector: scalarsOf(fieldpath.As[map[string]any](spec, "selector")), headless: fieldpath.As[string](spec, "clusterIP") == "None"}
	for _, port := range fieldpath.As[[]any](spec, "ports") {
		number, _ := fieldpath.Text(fieldpath.As[any](port, "port"))
		s.ports = append(s.ports, servicePort{fieldpath.As[string](port, "name"), number, fieldpath.As[string](port, "targetPort")})
	}
	return s
}

// selected returns the workloads whose pods a member selects, if it is a Service.
func (b *bundle) selected(m *Member) (workloads []*Member) {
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

// labelled returns, for each label of a Service's selector, the workloads that have it.
// The shortest lists come first.
func (b *bundle) labelled(m *Member) (lists [][]*Member) {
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
