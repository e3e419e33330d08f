package admission

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"helm-validate/internal/cluster"
)

var volumeAPI = cluster.API{Version: "v1", Kind: "PersistentVolume"}

// A Cluster is a cluster file, ready to admit objects. Jobs may share it.
type Cluster struct {
	*cluster.Snapshot
	// Notes say which of its objects have no effect.
	Notes []string

	objects  stock
	policies []*policy
	// dependencies are the kinds that admission looks up.
	dependencies []cluster.API
}

// NewCluster indexes a snapshot. A policy is compiled when it first matches an object.
func NewCluster(snapshot *cluster.Snapshot) *Cluster {
	c := &Cluster{Snapshot: snapshot, objects: newStock(snapshot.Objects)}
	c.dependencies = append([]cluster.API{cluster.NamespaceAPI, cluster.LimitRangeAPI, volumeAPI}, cluster.ClassAPIs...)
	c.addPolicies()
	c.noteUnusedKinds()
	return c
}

// noteUnusedKinds keeps a quota or a webhook in a file from seeming to be checked.
func (c *Cluster) noteUnusedKinds() {
	used := append([]cluster.API{cluster.PolicyAPI, cluster.BindingAPI, cluster.CRDAPI}, c.dependencies...)
	var unused []string
	for kind := range c.objects {
		if !slices.ContainsFunc(used, func(api cluster.API) bool { return kindOf(api) == kind }) {
			unused = append(unused, kind.Kind)
		}
	}
	if slices.Sort(unused); len(unused) > 0 {
		c.Notes = append(c.Notes, "nothing was checked against these kinds in the cluster file: "+strings.Join(unused, ", "))
	}
}

// of returns the file's objects of a kind.
func (c *Cluster) of(api cluster.API) []map[string]any {
	if c == nil {
		return nil
	}
	return c.objects.of(api)
}

// namespace returns that of the object under review, as it is by the time that the object
// is sent, and whether its labels are known.
func (r *review) namespace() (namespace *corev1.Namespace, known bool) {
	name := r.id.Namespace
	existing := named(r.Cluster.of(cluster.NamespaceAPI), name)
	if r.release.LiveNamespace != nil {
		if live := r.release.LiveNamespace(name); live != nil {
			existing = live
		}
	}
	namespace = decode[corev1.Namespace](existing)
	namespace.Name, namespace.Labels = name, labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: name})
	written := named(r.present.of(cluster.NamespaceAPI), name)
	if written == nil {
		return namespace, existing != nil || r.Cluster != nil && r.Cluster.HasAll(cluster.NamespaceAPI) && name == r.release.NewNamespace
	}
	for key := range cluster.LabelsOf(named(r.installed.of(cluster.NamespaceAPI), name)) {
		delete(namespace.Labels, key)
	}
	if r.release.Mark != nil {
		written = r.release.Mark(written)
	}
	namespace.Labels = labels.Merge(namespace.Labels, labels.Merge(cluster.LabelsOf(written), labels.Set{corev1.LabelMetadataName: name}))
	return namespace, true
}
