package validate

import (
	"iter"
	"strings"

	"helm-validate/internal/fieldpath"
)

var usualTemplate = fieldpath.New("spec", "template")

// podTemplates says where the kinds that run pods describe them.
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

// inPod is each, from the spec of the member's pods.
func (m *member) inPod(pattern string) iter.Seq2[Path, any] {
	if m.pod == nil {
		return func(func(Path, any) bool) {}
	}
	return m.each(m.pod, "spec."+pattern)
}

// inContainers is each, from every container of the member's pods.
func (m *member) inContainers(pattern string) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) {
		for _, list := range []string{"initContainers[].", "containers[]."} {
			for path, value := range m.inPod(list + pattern) {
				if !yield(path, value) {
					return
				}
			}
		}
	}
}

func (m *member) podLabels() map[string]any {
	template, _ := m.pod.Get(m.object)
	return fieldpath.As[map[string]any](template, "metadata", "labels")
}

// A reference is a pod's or an Ingress's need for another object of its namespace.
type reference struct {
	kind, name string
	path       Path // of the name
	holder     any  // the map that has the name, and may have a key or optional
}

var (
	podReferences = []struct{ kind, holder, name string }{
		{"ConfigMap", "volumes[].configMap", "name"},
		{"ConfigMap", "volumes[].projected.sources[].configMap", "name"},
		{"Secret", "volumes[].secret", "secretName"},
		{"Secret", "volumes[].projected.sources[].secret", "name"},
		{"PersistentVolumeClaim", "volumes[].persistentVolumeClaim", "claimName"},
		{"ServiceAccount", "", "serviceAccountName"},
	}
	containerReferences = []struct{ kind, holder string }{
		{"ConfigMap", "env[].valueFrom.configMapKeyRef"},
		{"ConfigMap", "envFrom[].configMapRef"},
		{"Secret", "env[].valueFrom.secretKeyRef"},
		{"Secret", "envFrom[].secretRef"},
	}
)

// references leaves out those that are marked optional.
func (m *member) references() []reference {
	var references []reference
	add := func(kind, key string, holders iter.Seq2[Path, any]) {
		for path, holder := range holders {
			if name := fieldpath.As[string](holder, key); name != "" && !fieldpath.As[bool](holder, "optional") {
				references = append(references, reference{kind, name, path.Child(key), holder})
			}
		}
	}
	if m.pod != nil {
		for _, r := range podReferences {
			add(r.kind, r.name, m.each(m.pod, strings.TrimSuffix("spec."+r.holder, ".")))
		}
		for _, r := range containerReferences {
			add(r.kind, "name", m.inContainers(r.holder))
		}
	}
	if m.is("networking.k8s.io", "Ingress") {
		add("Service", "name", m.each(nil, "spec.rules[].http.paths[].backend.service"))
		add("Service", "name", m.each(nil, "spec.defaultBackend.service"))
	}
	return references
}
