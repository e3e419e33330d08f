package validate

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
)

// explainChange explains an error that is caused by changing an object, and not by its new content.
func (sim *simulation) explainChange(err *field.Error) (problems []Problem) {
	blamed := newManifest(sim.merged).resolve(sim.rename(err.Field), sim.schema)
	paths := sim.culprits(err, blamed)
	if len(paths) == 0 {
		paths = []Path{blamed}
	}
	for _, path := range paths {
		written := sim.counterpart(sim.merged, path)
		now := sim.state(written)
		if !sim.has(written) {
			now = newManifest(sim.merged).state(path)
		}
		if sim.pinsAllocation(written) {
			reason := "the cluster has chosen it, so the upgrade fails unless " + now + " is what it chose"
			p := sim.cannotChange(ImmutableField, written, reason)
			problems = append(problems, p.asWarning().withHint(sim.remedy(written)))
			continue
		}
		was := newManifest(sim.live).state(path)
		if sim.isAllocated(written) {
			was = "chosen by the cluster"
		}
		problems = append(problems, sim.immutable(written, was, now, err))
	}
	return problems
}

// isAllocated reports whether the cluster chose the live value of a Service's field. Without the live object, the
// simulation has only a placeholder for that value.
func (sim *simulation) isAllocated(path Path) bool {
	allocated := []string{"clusterIP", "clusterIPs", "healthCheckNodePort", "ipFamilies"}
	if sim.request.Live != nil || !sim.is("", "Service") || !slices.Contains(allocated, path.Field()) {
		return false
	}
	was := fieldpath.As[any](sim.request.Installed, "spec", path.Field())
	return was == nil || was == "" || was == int64(0)
}

// pinsAllocation reports whether the manifest now sets such a field, perhaps to the value that the cluster chose.
func (sim *simulation) pinsAllocation(path Path) bool {
	return sim.isAllocated(path) && sim.get(path) != "None"
}

// state describes a field's value for a message.
func (s manifest) state(path Path) string {
	if !s.has(path) {
		return "unset"
	}
	return cmp.Or(s.show(path), s.describe(path))
}

func (s manifest) immutable(path Path, was, now string, err *field.Error) Problem {
	reason := fmt.Sprintf("it was %s and is now %s", was, now)
	if was == now {
		reason = "it differs from the installed one"
	}
	if detail := plainReason(err); detail != "" && len(detail) <= 2*maxShownLength {
		reason += "; " + detail
	}
	return s.cannotChange(ImmutableField, path, reason).
		withEvidence(was, now).withHint("keep the installed value, or " + s.remedy(path))
}

// remedy returns advice on how to change an immutable field anyway, and on what that costs.
func (s manifest) remedy(path Path) string {
	if s.is("apps", "StatefulSet") {
		remedy := "first delete the StatefulSet with --cascade=orphan, which keeps its pods and claims"
		switch {
		case path.Within(fieldpath.New("spec", "volumeClaimTemplates")):
			remedy += "; the claims that exist do not change, so resize those yourself"
		case path.Within(fieldpath.New("spec", "selector")):
			remedy += "; relabel or delete the old pods, which the new selector does not match"
		}
		return remedy
	}
	return cmp.Or(remedies[s.groupKind()],
		"first delete the object, which loses its content and whatever its operator has created for it")
}

const (
	replaceWorkload = "first delete it, which stops its pods until the upgrade has started new ones"
	renameData      = "give it a new name, and use that in the pods, which then restart"
	replaceBinding  = "give the binding a new name, so that Helm makes the new one and deletes the old"
	replaceClass    = "first delete the class; what already uses it keeps the old settings"
)

// remedies holds the advice of [manifest.remedy] by group and kind.
var remedies = map[groupKind]string{
	{"apps", "Deployment"}:                 replaceWorkload,
	{"apps", "DaemonSet"}:                  replaceWorkload,
	{"apps", "ReplicaSet"}:                 replaceWorkload,
	{"", "ConfigMap"}:                      renameData,
	{"", "Secret"}:                         renameData,
	{rbacGroup, "RoleBinding"}:             replaceBinding,
	{rbacGroup, "ClusterRoleBinding"}:      replaceBinding,
	{"storage.k8s.io", "StorageClass"}:     replaceClass,
	{"scheduling.k8s.io", "PriorityClass"}: replaceClass,
	{"node.k8s.io", "RuntimeClass"}:        replaceClass,

	{"batch", "Job"}: "end the Job's name in {{ .Release.Revision }} or make it a hook; " +
		"either way it runs again in each upgrade",
	{"", "Pod"}: "first delete the Pod, which stops it and loses what it has written outside persistent volumes",
	{"", "Service"}: "first delete the Service, which cuts its traffic until the upgrade " +
		"and gives up its addresses and load balancer",
	{"", "Namespace"}: "make a new namespace; deleting this one loses everything in it, claims and their data included",
	{"", "PersistentVolumeClaim"}: "copy the data to a claim with a new name; deleting this one loses its data, " +
		"and Helm deletes a claim that the chart drops",
	{"", "PersistentVolume"}: "make a volume with a new name; " +
		"deleting this one loses its data unless its reclaim policy is Retain",
	{"networking.k8s.io", "IngressClass"}: "first delete the class; its Ingresses may not be served until the upgrade",
	{"storage.k8s.io", "CSIDriver"}: "first delete the CSIDriver; " +
		"volumes keep their data, but may not attach or mount until the upgrade",
	{"apiextensions.k8s.io", "CustomResourceDefinition"}: "migrate its resources first; " +
		"deleting the CRD loses every resource of its kind in the cluster",
}
