package rollout

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/renderer"
)

// maxNodesRead limits the nodes whose pods are read for one workload. A workload that may run on more is assumed to
// find room, so that the pods of a large cluster are never listed.
const maxNodesRead = 16

// A podQuery selects live pods.
type podQuery struct{ namespace, labels, node string }

// readNeighbours returns the live pods outside the release that limit where the release's pods can run: those on the
// few nodes that a workload is restricted to, and those that a workload's affinity and spread constraints select.
func (r *rollout) readNeighbours(ctx context.Context) []*corev1.Pod {
	var queries []podQuery
	var priority int32
	for _, w := range r.workloads {
		dropUnknownAffinity(w, r.Client != nil)
		if r.Client != nil && w.startsPods() {
			queries = slices.Concat(queries, w.nodeQueries(), selectorQueries(w.template.pod))
			priority = max(priority, r.priorityOf(ctx, w.template.pod))
		}
	}
	queries = sets.New(queries...).UnsortedList()
	type result struct {
		pods []corev1.Pod
		err  error
	}
	results := parallel.MapN(cluster.RequestsAtOnce, queries, func(q podQuery) result {
		options := metav1.ListOptions{LabelSelector: q.labels}
		if q.node != "" {
			options.FieldSelector = fields.OneTermEqualSelector("spec.nodeName", q.node).String()
		}
		pods, err := r.Client.Pods(ctx, q.namespace, options)
		return result{pods, err}
	})
	neighbours := map[types.UID]*corev1.Pod{}
	for i, found := range results {
		if found.err != nil {
			r.note("the pods of other releases were not counted, as %s", whyUnread(found.err, "pods"))
		}
		if found.err != nil && queries[i].node == "" {
			for _, w := range r.workloads {
				dropUnknownAffinity(w, false)
			}
		}
		for j := range found.pods {
			pod := &found.pods[j]
			isPreempted := queries[i].node != "" && corev1helpers.PodPriority(pod) < priority
			if !isPreempted && r.isNeighbour(pod) {
				neighbours[pod.UID] = pod
			}
		}
	}
	return slices.Collect(maps.Values(neighbours))
}

// isNeighbour reports whether a live pod will stay on its node, and does not belong to the release,
// whose pods are simulated.
func (r *rollout) isNeighbour(pod *corev1.Pod) bool {
	hasEnded := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	willEnd := pod.DeletionTimestamp != nil || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
	isOwner := func(w *workload) bool { return w.owns(pod) }
	isOwn := slices.ContainsFunc(r.workloads, isOwner) || slices.ContainsFunc(r.removed, isOwner)
	return !hasEnded && !willEnd && !isOwn
}

// nodeQueries returns queries for the pods that compete with a workload for resources or host ports.
func (w *workload) nodeQueries() (queries []podQuery) {
	t := w.template
	nodes := t.eligible
	if w.kind == daemonSet && len(t.hostPorts) > 0 {
		nodes = nodes[:min(len(nodes), maxNodesRead)] // a port is usually taken on all nodes, by another DaemonSet
	}
	requestsResources := len(t.requests) > 1
	// If a node pool is full, an autoscaler may add a node, so the pool's free resources do not matter.
	mayGrow := slices.ContainsFunc(nodes, cluster.InPool)
	if len(nodes) > maxNodesRead || len(t.hostPorts) == 0 && (!requestsResources || mayGrow) {
		return nil
	}
	for _, node := range nodes {
		queries = append(queries, podQuery{node: node.Name})
	}
	return queries
}

// selectorQueries returns queries for the pods that a pod's required affinity, anti-affinity and topology spread
// constraints refer to.
func selectorQueries(pod *corev1.Pod) (queries []podQuery) {
	add := func(written *metav1.LabelSelector, namespaces ...string) {
		if selector, err := metav1.LabelSelectorAsSelector(written); err == nil && written != nil {
			for _, namespace := range namespaces {
				queries = append(queries, podQuery{namespace: namespace, labels: selector.String()})
			}
		}
	}
	for _, term := range slices.Concat(requiredTerms(pod)) {
		switch {
		case term.NamespaceSelector != nil:
			add(term.LabelSelector, metav1.NamespaceAll)
		case len(term.Namespaces) > 0:
			add(term.LabelSelector, term.Namespaces...)
		default:
			add(term.LabelSelector, pod.Namespace)
		}
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			add(constraint.LabelSelector, pod.Namespace)
		}
	}
	return queries
}

// dropUnknownAffinity removes a workload's affinity to other pods if the pods that would satisfy it are not known. They
// are never known for a term with a namespaceSelector, because the labels of namespaces are not read.
func dropUnknownAffinity(w *workload, podsAreKnown bool) {
	for _, t := range w.templates() {
		terms, _ := requiredTerms(t.pod)
		needsNamespaces := slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
			return term.NamespaceSelector != nil && term.NamespaceSelector.Size() > 0
		})
		if len(terms) > 0 && (!podsAreKnown || needsNamespaces) {
			t.pod.Spec.Affinity.PodAffinity = nil
		}
	}
}

// priorityOf returns a pod's priority. If its PriorityClass is not known, the pod is assumed to preempt all others.
func (r *rollout) priorityOf(ctx context.Context, pod *corev1.Pod) int32 {
	if pod.Spec.PriorityClassName == "" {
		return 0
	}
	class := r.find(ctx, cluster.Reference{API: cluster.PriorityClassAPI, Name: pod.Spec.PriorityClassName})
	if class == nil {
		return math.MaxInt32
	}
	return int32(fieldpath.As[int64](class, "value"))
}

// checkSchedulers reports a workload that names a scheduler which has placed no pod of the live cluster. That is the
// only evidence available, because no API lists the schedulers.
func (r *rollout) checkSchedulers(ctx context.Context) {
	for _, w := range r.workloads {
		name := w.template.pod.Spec.SchedulerName
		if r.Client == nil || !w.startsPods() || name == corev1.DefaultSchedulerName {
			continue
		}
		mayInstallIt := func(d *renderer.Document) bool {
			other := r.workloadOf(d)
			return strings.Contains(d.Text, name) && (other == nil || other.template.pod.Spec.SchedulerName != name)
		}
		if slices.ContainsFunc(r.manifests, mayInstallIt) {
			continue
		}
		placed := fields.AndSelectors(
			fields.OneTermEqualSelector("spec.schedulerName", name),
			fields.OneTermNotEqualSelector("spec.nodeName", ""))
		options := metav1.ListOptions{FieldSelector: placed.String(), Limit: 1}
		if pods, err := r.Client.Pods(ctx, metav1.NamespaceAll, options); err == nil && len(pods) == 0 {
			message := w.subject(0) + " will stay Pending unless the scheduler " + name +
				" runs, and it has placed no pod in the cluster"
			const hint = "remove schedulerName to use the default scheduler"
			r.report(w.document, rule.Unschedulable, w.podPath("schedulerName"), message, hint)
		}
	}
}
