package validate

import (
	"iter"

	"helm-validate/internal/base/fieldpath"
)

// A reference is a field in which one object names another.
type reference struct {
	to   Identity
	path Path // of the name
	// parts are the keys or ports that the other object must have.
	parts []part
}

type part struct {
	path Path
	name string
}

// A referrer describes where objects of a kind are referred to: pattern leads to maps, whose key holds the name.
type referrer struct{ kind, pattern, key string }

var (
	podReferrers = []referrer{
		{"ConfigMap", "spec.volumes[].configMap", "name"},
		{"ConfigMap", "spec.volumes[].projected.sources[].configMap", "name"},
		{"Secret", "spec.volumes[].secret", "secretName"},
		{"Secret", "spec.volumes[].projected.sources[].secret", "name"},
		{"PersistentVolumeClaim", "spec.volumes[].persistentVolumeClaim", "claimName"},
		{"ServiceAccount", "spec", "serviceAccountName"},
	}
	containerReferrers = []referrer{
		{"ConfigMap", "env[].valueFrom.configMapKeyRef", "name"},
		{"ConfigMap", "envFrom[].configMapRef", "name"},
		{"Secret", "env[].valueFrom.secretKeyRef", "name"},
		{"Secret", "envFrom[].secretRef", "name"},
	}
	kindReferrers = map[groupKind][]referrer{
		{"networking.k8s.io", "Ingress"}: {
			{"Service", "spec.rules[].http.paths[].backend.service", "name"},
			{"Service", "spec.defaultBackend.service", "name"},
		},
		{"apps", "StatefulSet"}: {{"Service", "spec", "serviceName"}},
	}
)

// references returns the object's references, except those that are marked optional.
func (r *resource) references() (references []reference) {
	add := func(by referrer, holders iter.Seq2[Path, any]) {
		for path, holder := range holders {
			if name := fieldpath.As[string](holder, by.key); name != "" && !fieldpath.As[bool](holder, "optional") {
				to := Identity{Kind: by.kind, Namespace: r.id.Namespace, Name: name}
				references = append(references, reference{to, path.Child(by.key), r.partsAt(path)})
			}
		}
	}
	if r.pod != nil {
		for _, by := range podReferrers {
			add(by, r.each(r.pod, by.pattern))
		}
		for _, by := range containerReferrers {
			add(by, r.inContainers(by.pattern))
		}
	}
	for _, by := range kindReferrers[r.groupKind()] {
		add(by, r.each(nil, by.pattern))
	}
	if r.isBinding() {
		references = append(references, r.roleReference())
	}
	return references
}

func (r *resource) partsAt(holder Path) (parts []part) {
	for path, value := range r.each(holder, "key", "items[].key", "port.number", "port.name") {
		name, _ := fieldpath.Text(value)
		parts = append(parts, part{path, name})
	}
	return parts
}

const rbacGroup = "rbac.authorization.k8s.io"

func (t title) isBinding() bool {
	return t.is(rbacGroup, "RoleBinding") || t.is(rbacGroup, "ClusterRoleBinding")
}

func (r *resource) roleReference() reference {
	written := r.object["roleRef"]
	kind, name := fieldpath.As[string](written, "kind"), fieldpath.As[string](written, "name")
	role := Identity{Group: rbacGroup, Kind: kind, Name: name}
	if role.Kind != "ClusterRole" {
		role.Namespace = r.id.Namespace
	}
	return reference{to: role, path: fieldpath.New("roleRef", "name")}
}
