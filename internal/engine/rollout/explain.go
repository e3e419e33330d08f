package rollout

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

// required is the name of the field that holds the mandatory terms of an affinity.
const required = "requiredDuringSchedulingIgnoredDuringExecution"

// mostListed limits the reasons in a message, and the values of a label in a hint.
const mostListed = 4

// An explanation says what happens to the pods of a stuck controller, and which field causes it.
type explanation struct {
	rule string
	// consequence continues a sentence about the pods, as in "will stay Pending, as ...".
	consequence string
	path        fieldpath.Path
	hint        string
}

// explain describes why the new pods of a stuck controller do not start. nodes is used only to give a better path and
// hint, and may be nil.
func (c *controller) explain(nodes []*corev1.Node) explanation {
	o := c.fresh.obstacle
	switch {
	case o.shortage != nil:
		name := string(o.shortage.resource)
		field := "requests"
		if strings.HasPrefix(name, "limits.") {
			field = "limits"
		}
		quantity := c.quantityPath(field, corev1.ResourceName(strings.TrimPrefix(name, field+".")))
		path := c.firstWritten(quantity, replicasPath, kindPath)
		consequence := "will not be created, as " + o.shortage.String()
		return explanation{rule.QuotaExceeded, consequence, path, "raise the quota"}
	case o.claim != "":
		mounts := c.mounts(c.template)
		m := mounts[slices.IndexFunc(mounts, func(m mount) bool { return m.claim == o.claim })]
		consequence := fmt.Sprintf("will stay Pending, as another pod holds the ReadWriteOncePod claim %s", o.claim)
		return explanation{rule.Unschedulable, consequence, m.path, "give each pod a claim of its own"}
	}
	closestFirst := slices.SortedFunc(maps.Keys(o.rejections), func(a, b rejection) int {
		return cmp.Or(cmp.Compare(b.filter, a.filter), cmp.Compare(b.about, a.about))
	})
	e := explanation{rule: rule.Unschedulable}
	var reasons []string
	for i, why := range closestFirst[:min(len(closestFirst), mostListed)] {
		reason, path, hint := c.describe(why, nodes)
		if i == 0 {
			e.path = c.firstWritten(path)
			e.hint = hint
		}
		if c.fresh.node == nil {
			reason += " (" + countNodes(o.rejections[why]) + ")"
		}
		if i == 0 || why.filter != byNodeName {
			reasons = append(reasons, reason)
		}
	}
	e.consequence = "will stay Pending, as no node fits: " + strings.Join(reasons, ", ")
	if c.fresh.node != nil {
		e.consequence = "will stay Pending: " + reasons[0]
	} else if c.template.pod.Spec.NodeName != "" {
		e.consequence = "will not start on the node that nodeName names: " + reasons[0]
	}
	return e
}

func countNodes(count int) string {
	if count == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", count)
}

// describe returns a rejection in words, the field that causes it, and a hint.
func (w *workload) describe(why rejection, nodes []*corev1.Node) (reason string, path fieldpath.Path, hint string) {
	spec := &w.template.pod.Spec
	selection := w.firstWritten(w.podPath("nodeSelector"), w.podPath("affinity", "nodeAffinity", required))
	switch why.filter {
	case byNodeName:
		return "no node is named " + why.about, w.podPath("nodeName"), "remove nodeName to let the scheduler choose"
	case byNodeSelector:
		value := spec.NodeSelector[why.about]
		path = w.firstWritten(w.podPath("nodeSelector", why.about), w.podPath("runtimeClassName"))
		return fmt.Sprintf("no label %s=%s for the nodeSelector", why.about, value), path, labelHint(nodes, why.about)
	case byNodeAffinity:
		return w.describeNodeAffinity(nodes)
	case byCordon:
		return "cordoned, and so unschedulable", selection, "uncordon a node"
	case byTaint:
		path = w.firstWritten(w.podPath("tolerations"), selection)
		return "the untolerated taint " + why.about, path, "add a toleration for it, or select other nodes"
	case byVolume:
		reason = "outside the node affinity of the volume " + why.about
		return reason, selection, "let the pod run on a node that can reach its volume"
	case bySpreadLabel:
		index := slices.IndexFunc(spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
			return c.TopologyKey == why.about && c.WhenUnsatisfiable == corev1.DoNotSchedule
		})
		path = w.podPath("topologySpreadConstraints").Item(index).Child("topologyKey")
		return "no label " + why.about + " for the topology spread constraint", path, labelHint(nodes, why.about)
	case byNodeSize, byResources:
		return w.describeResource(why, nodes)
	case byHostPort:
		return "the host port " + why.about + " is in use", w.hostPortPath(why.about), "use another hostPort, or none"
	case bySpread:
		path = w.podPath("topologySpreadConstraints")
		return "the maxSkew of a topology spread constraint", path, "set whenUnsatisfiable to ScheduleAnyway"
	case byPodAffinity:
		path = w.podPath("affinity", "podAffinity", required)
		return "no pod that the pod affinity requires", path, "check its labelSelector, or make the affinity preferred"
	}
	path = w.podPath("affinity", "podAntiAffinity", required)
	return "required pod anti-affinity", path, "make the anti-affinity preferred"
}

// describeNodeAffinity is like describe, for a node affinity. Within the affinity's first term, it blames the first
// expression that matches none of the nodes.
func (w *workload) describeNodeAffinity(nodes []*corev1.Node) (reason string, path fieldpath.Path, hint string) {
	path = w.podPath("affinity", "nodeAffinity", required)
	for _, term := range nodeTerms(&w.template.pod.Spec) {
		for i, expression := range term.MatchExpressions {
			alone := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{expression}}
			selector := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{alone}}
			matches := func(node *corev1.Node) bool {
				matches, _ := corev1helpers.MatchNodeSelectorTerms(node, selector)
				return matches
			}
			if len(nodes) == 0 || slices.ContainsFunc(nodes, matches) {
				continue
			}
			reason = fmt.Sprintf("no match for the node affinity %s %s %s",
				expression.Key, expression.Operator, strings.Join(expression.Values, ","))
			path = path.Child("nodeSelectorTerms").Item(0).Child("matchExpressions").Item(i)
			if len(labelValues(nodes, expression.Key)) > 0 && len(expression.Values) > 0 {
				return reason, path.Child("values"), labelHint(nodes, expression.Key)
			}
			return strings.TrimSpace(reason), path.Child("key"), labelHint(nodes, expression.Key)
		}
		break
	}
	return "no match for the node affinity", path, "make the affinity preferred"
}

func labelValues(nodes []*corev1.Node, key string) []string {
	values := sets.New[string]()
	for _, node := range nodes {
		if value, isSet := node.Labels[key]; isSet {
			values.Insert(value)
		}
	}
	return sets.List(values)
}

// labelHint says which values the nodes have for a label, or which similar label they have.
func labelHint(nodes []*corev1.Node, key string) string {
	if values := labelValues(nodes, key); len(values) > mostListed {
		return "the nodes' values of " + key + " include " + strings.Join(values[:mostListed], ", ")
	} else if len(values) > 0 {
		return "the nodes' values of " + key + " are " + strings.Join(values, ", ")
	}
	keys := sets.New[string]()
	for _, node := range nodes {
		keys.Insert(slices.Collect(maps.Keys(node.Labels))...)
	}
	if meant := spelling.Nearest(key, slices.Values(sets.List(keys))); meant != "" {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "no node has the label " + key
}

func (w *workload) describeResource(why rejection, nodes []*corev1.Node) (string, fieldpath.Path, string) {
	name := corev1.ResourceName(why.about)
	if name == corev1.ResourcePods {
		return "too many pods", replicasPath, "add a node"
	}
	request, path := w.template.requests[name], w.quantityPath("requests", name)
	reason := fmt.Sprintf("insufficient %s for a request of %s", name, &request)
	if why.filter == byResources {
		return reason, path, "request less, or add a node"
	}
	var largest resource.Quantity
	for _, node := range nodes {
		if amount := node.Status.Allocatable[name]; amount.Cmp(largest) > 0 && w.template.unfit[node] == why {
			largest = amount
		}
	}
	hint := fmt.Sprintf("the largest of these nodes has %s", &largest)
	if path != nil && path.Parent().Field() == "limits" {
		hint += "; a request that is not set defaults to the limit"
	}
	return reason, path, hint
}

// containers yields the containers of the workload's pods, then the init containers, each with its path.
func (w *workload) containers() iter.Seq2[fieldpath.Path, corev1.Container] {
	return func(yield func(fieldpath.Path, corev1.Container) bool) {
		spec := &w.template.pod.Spec
		for i, container := range slices.Concat(spec.Containers, spec.InitContainers) {
			path := w.podPath("containers").Item(i)
			if i >= len(spec.Containers) {
				path = w.podPath("initContainers").Item(i - len(spec.Containers))
			}
			if !yield(path, container) {
				return
			}
		}
	}
}

// quantityPath returns the path of the largest request or limit of a resource that the document sets, or nil. field is
// "requests" or "limits". If a container sets no request, its limit counts as the request.
func (w *workload) quantityPath(field string, name corev1.ResourceName) (found fieldpath.Path) {
	if ofPod := w.podPath("resources", field, string(name)); w.has(ofPod) {
		return ofPod
	}
	var largest resource.Quantity
	for container, fields := range w.containers() {
		path, amount := container.Child("resources", "requests", string(name)), fields.Resources.Requests[name]
		if field == "limits" || !w.has(path) {
			path, amount = container.Child("resources", "limits", string(name)), fields.Resources.Limits[name]
		}
		if w.has(path) && amount.Cmp(largest) > 0 {
			found, largest = path, amount
		}
	}
	return found
}

// hostPortPath returns the field that asks for a host port. With hostNetwork, that may be the containerPort.
func (w *workload) hostPortPath(number string) fieldpath.Path {
	for container, fields := range w.containers() {
		for i, port := range fields.Ports {
			if path := container.Child("ports").Item(i); fmt.Sprint(port.HostPort) == number {
				return w.firstWritten(path.Child("hostPort"), path.Child("containerPort"))
			}
		}
	}
	return nil
}
