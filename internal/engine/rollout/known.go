package rollout

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/cluster"
	"helm-validate/renderer"
)

// This file finds objects in the release, in the live cluster, and in the cluster file, which is a saved
// copy of a cluster's objects.

var (
	podAPI       = cluster.API{Version: "v1", Kind: "Pod"}
	daemonSetAPI = cluster.API{Version: "apps/v1", Kind: daemonSet}
	claimAPI     = cluster.API{Version: "v1", Kind: "PersistentVolumeClaim"}
)

// readCluster reads the quotas, and returns the nodes. It reads no nodes for a release that starts no pods.
func (r *rollout) readCluster(ctx context.Context) (nodes []*corev1.Node) {
	var err error
	parallel.Do(func() { r.quotas = r.readQuotas(ctx) }, func() {
		if slices.ContainsFunc(r.workloads, (*workload).startsPods) {
			nodes, err = r.readNodes(ctx)
		}
	})
	if err != nil && len(nodes) == 0 {
		r.note("it was not checked whether the pods fit on the nodes, as %s", whyUnread(err, "nodes"))
	}
	for _, w := range slices.Concat(r.workloads, r.removed) {
		for _, t := range w.templates() {
			t.charges = r.chargesFor(podEvaluator, w.namespace, t.pod)
			t.filterNodes(nodes)
		}
	}
	return nodes
}

func whyUnread(err error, plural string) string {
	if apierrors.IsForbidden(err) {
		return "you may not list " + plural
	}
	return "the cluster did not list its " + plural
}

// readNodes returns the live nodes or, failing that, those of the cluster file.
func (r *rollout) readNodes(ctx context.Context) (nodes []*corev1.Node, err error) {
	if r.Client != nil {
		var live []corev1.Node
		if live, err = r.Client.Nodes(ctx); err == nil {
			for i := range live {
				nodes = append(nodes, &live[i])
			}
		}
	}
	if r.Client == nil || err != nil {
		nodes = decodeAll[corev1.Node](r.inFile(cluster.NodeAPI, ""))
	}
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes, err
}

// list returns the cluster's objects of a kind. isLive is false if they are from the cluster file, or not known.
func (r *rollout) list(ctx context.Context, api cluster.API, namespace string) (objects []map[string]any, isLive bool) {
	if list, isLive := r.getLive(ctx, cluster.Reference{API: api, Namespace: namespace}); isLive {
		return cluster.Items(list), true
	}
	return r.inFile(api, namespace), false
}

// getLive returns a live object, or nil. answered is false if it is not known whether the object exists.
func (r *rollout) getLive(ctx context.Context, which cluster.Reference) (object map[string]any, answered bool) {
	if r.Client == nil {
		return nil, false
	}
	object, err := r.Client.Get(ctx, which)
	return object, err == nil
}

// find returns an object from the release or, failing that, from the live cluster or the cluster file. It returns nil
// if the object is not found.
func (r *rollout) find(ctx context.Context, which cluster.Reference) map[string]any {
	if own := cluster.Named(r.inRelease(which.API, which.Namespace), which.Name); own != nil || which.Name == "" {
		return own
	} else if live, answered := r.getLive(ctx, which); answered {
		return live
	}
	return cluster.Named(r.inFile(which.API, which.Namespace), which.Name)
}

// previousOf returns the object that a document replaces, or nil. It prefers the live object to the installed one.
func (r *rollout) previousOf(ctx context.Context, d *renderer.Document) (object map[string]any, isLive bool) {
	if id := r.Resource(d); id.Name != "" {
		which := cluster.Reference{API: cluster.APIOf(d.Object()), Namespace: id.Namespace, Name: id.Name}
		which.Namespace = cmp.Or(which.Namespace, r.Plan.Namespace)
		if live, answered := r.getLive(ctx, which); answered {
			return live, true
		}
	}
	return r.Checker.InstalledAs(d), false
}

// inFile returns the cluster file's objects of a kind. The namespace is empty for a cluster-scoped kind.
func (r *rollout) inFile(api cluster.API, namespace string) []map[string]any {
	if r.File == nil {
		return nil
	}
	return r.inNamespace(r.File.Of(api), namespace)
}

// inRelease is like inFile for the release's objects, including its hooks.
func (r *rollout) inRelease(api cluster.API, namespace string) (objects []map[string]any) {
	for _, d := range r.byAPI[api] {
		objects = append(objects, d.Object())
	}
	return r.inNamespace(objects, namespace)
}

func (r *rollout) inNamespace(objects []map[string]any, namespace string) []map[string]any {
	return slices.DeleteFunc(objects, func(object map[string]any) bool {
		return namespace != "" && r.namespaceOf(object) != namespace
	})
}

func (r *rollout) namespaceOf(object map[string]any) string {
	return cmp.Or(fieldpath.As[string](object, "metadata", "namespace"), r.Plan.Namespace, corev1.NamespaceDefault)
}

// decode converts an object to a Go type. It returns nil for a nil object, or one that does not fit the type.
func decode[T any](object map[string]any) *T {
	typed := new(T)
	if object == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object, typed) != nil {
		return nil
	}
	return typed
}

// decodeAll decodes the objects that fit the type.
func decodeAll[T any](objects []map[string]any) (all []*T) {
	for _, object := range objects {
		if typed := decode[T](object); typed != nil {
			all = append(all, typed)
		}
	}
	return all
}
