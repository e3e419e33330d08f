package validate

import (
	"cmp"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/rule"
)

// This file has the table of the fields in which one object names another. rule_resolver.go looks the names up.

// A need says what a referenced object is needed for, which determines what fails if the object is missing.
type need int

const (
	// forNothing marks a reference whose object is often absent, or created outside the release. It is
	// only checked for typos.
	forNothing need = iota
	// optionally marks a reference that is declared optional. It is not checked at all.
	optionally
	forTraffic
	forHostName
	// forCreation and the needs after it mark objects that must exist before a pod can start.
	forCreation
	forScheduling
	forVolume
	forVariable
)

// consequences says what the user sees if a need is not met.
var consequences = map[need]string{
	forTraffic:    "requests to it fail",
	forHostName:   "the host name does not resolve",
	forCreation:   "no pod is created",
	forScheduling: "the pod stays Pending",
	forVolume:     "the pod stays in ContainerCreating",
	forVariable:   "the pod fails with CreateContainerConfigError",
}

// A referrer describes a field that holds the name of another object. pattern matches the maps that have the field
// (see [manifest.each]), key is the field's name, and kind is the kind of the other object.
type referrer struct {
	kind, pattern, key string
	need               need
}

var (
	podReferrers = []referrer{
		{referent.ServiceAccount, "spec", "serviceAccountName", forCreation},
		{referent.Secret, "spec.imagePullSecrets[]", "name", forNothing},
	}
	volumeReferrers = []referrer{
		{referent.ConfigMap, "configMap", "name", forVolume},
		{referent.ConfigMap, "projected.sources[].configMap", "name", forVolume},
		{referent.Secret, "secret", "secretName", forVolume},
		{referent.Secret, "projected.sources[].secret", "name", forVolume},
		{referent.Claim, "persistentVolumeClaim", "claimName", forScheduling},
	}
	containerReferrers = []referrer{
		{referent.ConfigMap, "env[].valueFrom.configMapKeyRef", "name", forVariable},
		{referent.ConfigMap, "envFrom[].configMapRef", "name", forVariable},
		{referent.Secret, "env[].valueFrom.secretKeyRef", "name", forVariable},
		{referent.Secret, "envFrom[].secretRef", "name", forVariable},
	}
	routeReferrers = []referrer{{referent.Service, "spec.rules[].backendRefs[]", "name", forTraffic}}
	kindReferrers  = map[groupKind][]referrer{
		{"networking.k8s.io", "Ingress"}: {
			{referent.Service, "spec.rules[].http.paths[].backend.service", "name", forTraffic},
			{referent.Service, "spec.defaultBackend.service", "name", forTraffic},
			{referent.Secret, "spec.tls[]", "secretName", forNothing},
		},
		{gatewayGroup, "HTTPRoute"}:       routeReferrers,
		{gatewayGroup, "GRPCRoute"}:       routeReferrers,
		{gatewayGroup, "TLSRoute"}:        routeReferrers,
		{gatewayGroup, "TCPRoute"}:        routeReferrers,
		{gatewayGroup, "UDPRoute"}:        routeReferrers,
		{"apps", "StatefulSet"}:           {{referent.Service, "spec", "serviceName", forNothing}},
		{rbacGroup, "RoleBinding"}:        {{referent.Role, "roleRef", "name", forNothing}, clusterRoleReferrer},
		{rbacGroup, "ClusterRoleBinding"}: {clusterRoleReferrer},
	}
	clusterRoleReferrer = referrer{referent.ClusterRole, "roleRef", "name", forNothing}
)

const gatewayGroup = "gateway.networking.k8s.io"

// A reference is a field in which one object names another.
type reference struct {
	to   referent.ID
	path Path // the path of the field that holds the name
	line int  // the line within that field's value if the name is only part of the value, or else 0
	need need
	// parts are the keys or ports that the other object must have.
	parts []part
	// volume is the name of the pod's volume that has the reference, if any. unmounted is set if no
	// container mounts that volume.
	volume    string
	unmounted bool
}

// A part is a key of a ConfigMap or Secret, or a port of a Service, that a field asks for. path is that field.
type part struct {
	path Path
	name string
}

// references returns the references in the fields that the referrer tables above list.
func (r *resource) references() []reference {
	references := r.referencesAt(nil, kindReferrers[r.groupKind()])
	if r.pod == nil {
		return references
	}
	references = append(references, r.referencesAt(r.pod, podReferrers)...)
	if fieldpath.As[string](r.get(r.pod), "spec", "serviceAccountName") == "" {
		deprecated := referrer{referent.ServiceAccount, "spec", "serviceAccount", forCreation}
		references = append(references, r.referencesAt(r.pod, []referrer{deprecated})...)
	}
	mounts := map[string][]Path{}
	for container := range r.containers() {
		references = append(references, r.referencesAt(container, containerReferrers)...)
		for path, mount := range r.each(container, "volumeMounts[]", "volumeDevices[]") {
			name := fieldpath.As[string](mount, "name")
			mounts[name] = append(mounts[name], path)
		}
	}
	for path, volume := range r.each(r.pod, "spec.volumes[]") {
		name := fieldpath.As[string](volume, "name")
		for _, found := range r.referencesAt(path, volumeReferrers) {
			found.volume = name
			references = append(references, r.withMounts(found, mounts[name]))
		}
	}
	return references
}

func (r *resource) referencesAt(from Path, table []referrer) (references []reference) {
	for _, by := range table {
		for path, holder := range r.each(from, by.pattern) {
			name := fieldpath.As[string](holder, by.key)
			// A route's backend and a binding's role state their kind, and a backend may state its namespace.
			kind := cmp.Or(fieldpath.As[string](holder, "kind"), by.kind)
			if name == "" || kind != by.kind || fieldpath.As[string](holder, "group") != "" {
				continue
			}
			namespace := cmp.Or(fieldpath.As[string](holder, "namespace"), r.id.Namespace)
			found := reference{to: referent.NewID(kind, namespace, name), path: path.Child(by.key), need: by.need}
			for path, value := range r.each(path, "key", "items[].key", "port", "port.number", "port.name") {
				if text, _ := fieldpath.Text(value); text != "" {
					found.parts = append(found.parts, part{path, text})
				}
			}
			if fieldpath.As[bool](holder, "optional") || isUnusedBackend(holder) {
				found.need = optionally
			}
			references = append(references, found)
		}
	}
	return references
}

// isUnusedBackend reports whether a backend gets no traffic. The port name use-annotation tells the AWS load
// balancer controller to read an annotation in place of the Service.
func isUnusedBackend(backend any) bool {
	return fieldpath.As[any](backend, "weight") == int64(0) ||
		fieldpath.As[string](backend, "port", "name") == "use-annotation"
}

// withMounts returns a volume's reference, updated from the volumeMounts at the paths in mounts. It records whether
// the volume is mounted at all, and which keys the mounts need through subPath.
func (r *resource) withMounts(found reference, mounts []Path) reference {
	found.unmounted = len(mounts) == 0
	if found.need != forVolume {
		return found
	} else if found.unmounted {
		found.need = optionally // the kubelet skips such a volume
		return found
	}
	// Unless the volume has several sources or renames the keys, each of its files is a key.
	if isProjected := found.path.Parent().Parent().Field() == "sources"; isProjected || found.parts != nil {
		return found
	}
	for _, mount := range mounts {
		path := mount.Child("subPath")
		name := strings.TrimPrefix(fieldpath.As[string](r.get(path)), "./")
		if name != "" && name != "." && !strings.HasPrefix(name, "..") {
			found.parts = append(found.parts, part{path, name})
		}
	}
	return found
}

// unmountedClaim reports a PersistentVolumeClaim of the release that a pod lists as a volume, but that
// no container mounts.
func unmountedClaim(b *releaseIndex, m *Member) (problems []Problem) {
	for _, r := range m.references {
		if r.need == forScheduling && r.unmounted && b.providers[r.to] != nil && !b.mounted[r.to] {
			p := m.warn(rule.UnmountedClaim, r.path.Parent().Parent().Child("name"), "unused volume "+quote(r.volume),
				"no container mounts it, so nothing is stored in "+r.to.String())
			problems = append(problems, p.withEvidence(r.to.Name).withHint("add it to a container's volumeMounts"))
		}
	}
	return problems
}
