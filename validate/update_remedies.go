package validate

import (
	"cmp"

	"helm-validate/internal/base/fieldpath"
)

// remedy returns advice on how to change an immutable field anyway, and on what that costs.
func (m manifest) remedy(path Path) string {
	if m.is("apps", "StatefulSet") {
		remedy := "first delete the StatefulSet with --cascade=orphan, which keeps its pods and claims"
		switch {
		case path.Within(fieldpath.New("spec", "volumeClaimTemplates")):
			remedy += "; existing claims do not change, so resize them yourself"
		case path.Within(fieldpath.New("spec", "selector")):
			remedy += "; relabel or delete the old pods, which the new selector does not match"
		}
		return remedy
	}
	return cmp.Or(remedies[m.groupKind()],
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
		"and an upgrade may delete a claim that is no longer in the manifests",
	{"", "PersistentVolume"}: "make a volume with a new name; " +
		"deleting this one loses its data unless its reclaim policy is Retain",
	{"networking.k8s.io", "IngressClass"}: "first delete the class; its Ingresses may not be served until the upgrade",
	{"storage.k8s.io", "CSIDriver"}: "first delete the CSIDriver; " +
		"volumes keep their data, but may not attach or mount until the upgrade",
	{"apiextensions.k8s.io", "CustomResourceDefinition"}: "migrate its resources first; " +
		"deleting the CRD loses every resource of its kind in the cluster",
}
