package validate

import (
	"cmp"
	"iter"

	"helm-validate/internal/base/fieldpath"
)

var usualTemplate = fieldpath.New("spec", "template")

// podTemplates holds the path of the pod template for each kind that runs pods.
var podTemplates = map[groupKind]Path{
	{"", "Pod"}:                   {},
	{"", "ReplicationController"}: usualTemplate,
	{"apps", "Deployment"}:        usualTemplate,
	{"apps", "StatefulSet"}:       usualTemplate,
	{"apps", "DaemonSet"}:         usualTemplate,
	{"apps", "ReplicaSet"}:        usualTemplate,
	{"batch", "Job"}:              usualTemplate,
	{"batch", "CronJob"}:          fieldpath.New("spec", "jobTemplate", "spec", "template"),
}

// pods summarises the pods that a workload runs.
type pods struct {
	labels    map[string]string
	portNames []string
	account   string
}

func (r *resource) pods() *pods {
	if r.pod == nil {
		return nil
	}
	template := r.get(r.pod)
	spec := fieldpath.As[any](template, "spec")
	account := fieldpath.As[string](spec, "serviceAccountName")
	p := &pods{
		labels:  fieldpath.Texts(fieldpath.As[map[string]any](template, "metadata", "labels")),
		account: cmp.Or(account, fieldpath.As[string](spec, "serviceAccount"), "default"),
	}
	for _, name := range r.inContainers("ports[].name") {
		p.portNames = append(p.portNames, fieldpath.As[string](name))
	}
	return p
}

// inContainers yields the values that match a pattern in each container and init container.
func (r *resource) inContainers(pattern string) iter.Seq2[Path, any] {
	if r.pod == nil {
		return r.each(nil)
	}
	return r.each(r.pod, "spec.initContainers[]."+pattern, "spec.containers[]."+pattern)
}
