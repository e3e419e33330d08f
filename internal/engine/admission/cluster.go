package admission

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"helm-validate/internal/base/referent"
	"helm-validate/internal/cluster"
)

// builtInDependencies are the kinds that admission looks up even if there are no policies.
var builtInDependencies = []cluster.API{
	cluster.NamespaceAPI, cluster.LimitRangeAPI, cluster.PriorityClassAPI, cluster.RuntimeClassAPI,
}

// A Cluster is the content of a cluster file, a saved copy of a cluster's objects, indexed for admission.
// Concurrent jobs may share it.
type Cluster struct {
	*cluster.Snapshot
	// Notes tell the user which objects in the file have no effect.
	Notes []string

	objects  objectsByKind
	policies []*policy
	// dependencies are the kinds that admission looks up.
	dependencies []cluster.API
}

// NewCluster indexes a snapshot. A policy is compiled when it first matches an object.
func NewCluster(snapshot *cluster.Snapshot) *Cluster {
	c := &Cluster{Snapshot: snapshot, objects: indexByKind(snapshot.Objects)}
	c.dependencies = append(slices.Clone(builtInDependencies), cluster.IngressClassAPI)
	c.addPolicies()
	c.noteUnusedKinds()
	return c
}

// noteUnusedKinds adds a note that lists the file's kinds which no check reads, such as
// webhooks, so that the user does not assume that they were checked.
func (c *Cluster) noteUnusedKinds() {
	used := append([]cluster.API{
		cluster.PolicyAPI, cluster.BindingAPI, cluster.CRDAPI,
		cluster.QuotaAPI, cluster.NodeAPI, cluster.StorageClassAPI, cluster.VolumeAPI,
	}, c.dependencies...)
	var unused []string
	for kind := range c.objects {
		isUsed := slices.ContainsFunc(used, func(api cluster.API) bool { return kindOf(api) == kind })
		if !isUsed && !referent.IsKind(kind.Group, kind.Kind) {
			unused = append(unused, kind.Kind)
		}
	}
	if len(unused) > 0 {
		slices.Sort(unused)
		kinds := strings.Join(unused, ", ")
		c.Notes = append(c.Notes, "nothing was checked against these kinds in the cluster file: "+kinds)
	}
}

// of returns the file's objects of a kind. c may be nil, if there is no cluster file.
func (c *Cluster) of(api cluster.API) []map[string]any {
	if c == nil {
		return nil
	}
	return c.objects.of(api)
}

// existing returns the cluster's objects of a kind. It returns the live objects in the namespace of the object under
// review if they can be read. Otherwise it returns the cluster file's objects from all namespaces.
func (r *review) existing(api cluster.API) (objects []map[string]any, isLive bool) {
	if r.release.Live != nil {
		if list := r.release.Live(cluster.Reference{API: api, Namespace: r.id.Namespace}); list != nil {
			return cluster.Items(list), true
		}
	}
	return r.Cluster.of(api), false
}

// namespace returns the Namespace of the object under review, as it will be when the object is sent. known is false if
// the Namespace's labels are not known, and only its name is filled in.
func (r *review) namespace() (namespace *corev1.Namespace, known bool) {
	name := r.id.Namespace
	existing := cluster.Named(r.Cluster.of(cluster.NamespaceAPI), name)
	if r.release.Live != nil && name != "" {
		if live := r.release.Live(cluster.Reference{API: cluster.NamespaceAPI, Name: name}); live != nil {
			existing = live
		}
	}
	namespace = cluster.Decode[corev1.Namespace](existing)
	nameLabel := labels.Set{corev1.LabelMetadataName: name}
	namespace.Name = name
	namespace.Labels = labels.Merge(namespace.Labels, nameLabel)
	written := cluster.Named(r.present.of(cluster.NamespaceAPI), name)
	if written == nil {
		mustBeNew := r.Cluster != nil && r.Cluster.HasAll(cluster.NamespaceAPI) && name == r.release.NewNamespace
		return namespace, existing != nil || mustBeNew
	}
	// The release has its own manifest for the Namespace, whose labels replace those of the installed revision.
	for key := range cluster.LabelsOf(cluster.Named(r.installed.of(cluster.NamespaceAPI), name)) {
		delete(namespace.Labels, key)
	}
	if r.release.AddOwnership != nil {
		written = r.release.AddOwnership(written)
	}
	namespace.Labels = labels.Merge(namespace.Labels, labels.Merge(cluster.LabelsOf(written), nameLabel))
	return namespace, true
}

// objectsByKind indexes objects by group and kind, ignoring the API version.
type objectsByKind map[schema.GroupKind][]map[string]any

func indexByKind(objects []map[string]any) objectsByKind {
	s := objectsByKind{}
	for _, object := range objects {
		kind := kindOf(cluster.APIOf(object))
		s[kind] = append(s[kind], object)
	}
	return s
}

func kindOf(api cluster.API) schema.GroupKind {
	return schema.GroupKind{Group: api.Group(), Kind: api.Kind}
}

// of returns the objects of a kind. The caller must not modify the slice.
func (s objectsByKind) of(api cluster.API) []map[string]any { return s[kindOf(api)] }

// byName sorts objects by name. Of several with one name it keeps the last, as applying them in order would.
func byName(objects []map[string]any) []map[string]any {
	last := map[string]map[string]any{}
	for _, object := range objects {
		last[cluster.NameOf(object)] = object
	}
	compare := func(a, b map[string]any) int { return cmp.Compare(cluster.NameOf(a), cluster.NameOf(b)) }
	return slices.SortedFunc(maps.Values(last), compare)
}

// decodeWithDefaults is like [cluster.Decode], but also applies the API server's defaults.
func decodeWithDefaults[T any, P interface {
	*T
	runtime.Object
}](object map[string]any) P {
	typed := P(cluster.Decode[T](object))
	legacyscheme.Scheme.Default(typed)
	return typed
}
