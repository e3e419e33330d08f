package rollout

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	volumehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"
	v1helper "k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"helm-validate/internal/cluster"
)

// A filter is a reason for which the scheduler rejects a node. Filters are tried in the order below, so the node with
// the highest filter came closest to taking the pod.
type filter int

const (
	passed filter = iota
	byNodeName
	byNodeSelector
	byNodeAffinity
	byCordon
	byTaint
	byVolume
	bySpreadLabel
	// byNodeSize means that the node is too small for the pod, and byResources that other pods have filled it.
	byNodeSize
	byResources
	byHostPort
	bySpread
	byPodAffinity
	byAntiAffinity
)

// A rejection is a filter with the label, taint, volume, resource or port that it is about.
type rejection struct {
	filter
	about string
}

// usesScheduler reports whether the pod uses the default scheduler and has no scheduling gates. Only then can the
// simulation tell where the pod may run.
func (t *template) usesScheduler() bool {
	return t.pod.Spec.SchedulerName == corev1.DefaultSchedulerName && len(t.pod.Spec.SchedulingGates) == 0
}

// filterNodes sorts the nodes into t.eligible and t.unfit, using the filters that do not depend on other pods.
func (t *template) filterNodes(nodes []*corev1.Node) {
	t.eligible = nil
	t.unfit = map[*corev1.Node]rejection{}
	affinity := nodeaffinity.GetRequiredNodeAffinity(t.pod)
	for _, node := range nodes {
		if why := t.rejectionBy(node, affinity); why.filter == passed {
			t.eligible = append(t.eligible, node)
		} else {
			t.unfit[node] = why
		}
	}
}

func (t *template) rejectionBy(node *corev1.Node, affinity nodeaffinity.RequiredNodeAffinity) rejection {
	spec := &t.pod.Spec
	// In a cluster file, one node can stand for a whole node pool. The real nodes' names are then not known.
	hasAnyName := representsPool(node)
	if spec.NodeName != "" && spec.NodeName != node.Name && !hasAnyName {
		return rejection{byNodeName, spec.NodeName}
	}
	if matches, _ := affinity.Match(node); !matches && (!hasAnyName || !selectsByName(spec)) {
		for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
			if value, isSet := node.Labels[key]; !isSet || value != spec.NodeSelector[key] {
				return rejection{byNodeSelector, key}
			}
		}
		return rejection{filter: byNodeAffinity}
	}
	if why := t.rejectionByTaints(node); why.filter != passed {
		return why
	}
	for _, volume := range t.volumes {
		if !hasAnyName && volumehelpers.CheckNodeAffinity(volume, node.Labels) != nil {
			return rejection{byVolume, volume.Name}
		}
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		_, hasLabel := node.Labels[constraint.TopologyKey]
		hasLabel = hasLabel || hasAnyName && constraint.TopologyKey == corev1.LabelHostname
		if !hasLabel && constraint.WhenUnsatisfiable == corev1.DoNotSchedule && spec.NodeName == "" {
			return rejection{bySpreadLabel, constraint.TopologyKey}
		}
	}
	if name := t.insufficient(node, node.Status.Allocatable); name != "" {
		return rejection{byNodeSize, string(name)}
	}
	return rejection{}
}

func (t *template) rejectionByTaints(node *corev1.Node) rejection {
	spec := &t.pod.Spec
	taints := cluster.LastingTaints(node)
	if node.Spec.Unschedulable {
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	// A pod that names its node bypasses the scheduler, and the kubelet only checks NoExecute.
	applies := func(taint *corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectNoExecute ||
			taint.Effect == corev1.TaintEffectNoSchedule && spec.NodeName == ""
	}
	taint, found := corev1helpers.FindMatchingUntoleratedTaint(klog.Logger{}, taints, spec.Tolerations, applies, true)
	switch {
	case !found:
		return rejection{}
	case taint.Key == corev1.TaintNodeUnschedulable:
		return rejection{filter: byCordon}
	}
	return rejection{byTaint, taint.ToString()}
}

// insufficient returns a resource of which a pod requests more than is free on a node, or "". A node in a cluster file
// may have no status.allocatable, and then has room for any pod.
func (t *template) insufficient(node *corev1.Node, free corev1.ResourceList) (first corev1.ResourceName) {
	for name, request := range t.requests {
		_, isStated := node.Status.Allocatable[name]
		isAbsent := !isStated && len(node.Status.Allocatable) > 0 && v1helper.IsExtendedResourceName(name)
		if (isAbsent || isStated && request.Cmp(free[name]) > 0) && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// rejectionByPods returns why the pods that already run on a node leave no resources or host port for this one.
func (t *template) rejectionByPods(n *node) rejection {
	if name := t.insufficient(n.original, n.free); name != "" {
		return rejection{byResources, string(name)}
	}
	for _, port := range t.hostPorts {
		if n.UsedPorts.CheckConflict(port.HostIP, string(port.Protocol), port.HostPort) {
			return rejection{byHostPort, fmt.Sprint(port.HostPort)}
		}
	}
	return rejection{}
}

func representsPool(node *corev1.Node) bool {
	return node.Annotations[cluster.PoolAnnotation] == "true"
}

// selectsByName reports whether a pod selects nodes by their names.
func selectsByName(spec *corev1.PodSpec) bool {
	isHostname := func(r corev1.NodeSelectorRequirement) bool { return r.Key == corev1.LabelHostname }
	return spec.NodeSelector[corev1.LabelHostname] != "" ||
		slices.ContainsFunc(nodeTerms(spec), func(term corev1.NodeSelectorTerm) bool {
			return len(term.MatchFields) > 0 || slices.ContainsFunc(term.MatchExpressions, isHostname)
		})
}

// nodeTerms returns the terms of a pod's required node affinity.
func nodeTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	} else if required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		return required.NodeSelectorTerms
	}
	return nil
}
