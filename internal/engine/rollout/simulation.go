package rollout

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"helm-validate/internal/engine/operation"
)

// maxWork limits how often one simulation tries a pod on a node.
const maxWork = 2_000_000

// A simulation holds the state of one simulated rollout.
type simulation struct {
	*scheduler
	used map[*quota]corev1.ResourceList
	// heldClaims holds the PersistentVolumeClaims with ReadWriteOncePod that a running pod uses.
	heldClaims map[types.NamespacedName]bool
	// phase is the part of the operation that is being simulated.
	phase operation.Phase
	// events counts the pods that were created, started or deleted.
	events int
}

// A podSet is a number of pods from one template, as a ReplicaSet keeps them.
type podSet struct {
	template *template
	// node is set for a DaemonSet, which has a set for each node.
	node   *node
	wanted int
	// pods holds the pods that exist, with the running ones first. running is the number of those.
	pods    []*pod
	running int
	// obstacle is why the last attempt to create or to place a pod has failed.
	obstacle obstacle
}

type pod struct {
	object *corev1.Pod
	// node is nil while the pod is pending, and if it is not known where the pod runs.
	node *node
	// charged is set if the pod is counted in the usage of its quotas.
	charged bool
}

// An obstacle keeps a pod from running. One of its fields is set.
type obstacle struct {
	// shortage is the quota that has no room for the pod.
	shortage *shortage
	// claim names a ReadWriteOncePod claim that another pod holds.
	claim string
	// rejections counts, for each reason, the nodes that reject the pod.
	rejections map[rejection]int
}

func newSimulation(s *scheduler, quotas []*quota) *simulation {
	used := map[*quota]corev1.ResourceList{}
	for _, q := range quotas {
		used[q] = q.used
	}
	return &simulation{scheduler: s, used: used, heldClaims: map[types.NamespacedName]bool{}}
}

// run simulates the operation, and returns the controllers that cannot finish.
func (s *simulation) run(workloads []*workload) (stuck []*controller) {
	var controllers []*controller
	for _, w := range workloads {
		controllers = append(controllers, s.controllersOf(w)...)
	}
	for _, c := range controllers {
		c.restore(s)
	}
	for _, s.phase = range []operation.Phase{operation.PreHook, operation.Manifest, operation.PostHook} {
		active := slices.DeleteFunc(slices.Clone(controllers), func(c *controller) bool { return c.phase != s.phase })
		for before := -1; before != s.events && s.work < maxWork; {
			before = s.events
			for _, c := range active {
				c.advance(s)
			}
		}
	}
	return slices.DeleteFunc(controllers, func(c *controller) bool { return c.fresh.running >= c.fresh.wanted })
}

// scale deletes, creates and places pods until a set has as many as it wants, or meets an obstacle.
func (s *simulation) scale(set *podSet, wanted int) {
	if set.wanted != wanted {
		set.wanted = wanted
		s.events++
	}
	for len(set.pods) > wanted {
		s.deleteLast(set)
	}
	for len(set.pods) < wanted {
		if set.obstacle = (obstacle{shortage: s.shortageFor(set.template)}); set.obstacle.shortage != nil {
			break
		}
		s.create(set, true)
	}
	for set.running < len(set.pods) && s.work < maxWork {
		n, why, fits := s.findNode(set)
		if !fits {
			set.obstacle = why
			break
		}
		s.start(set, n)
	}
}

func (s *simulation) shortageFor(t *template) *shortage {
	for _, c := range t.charges {
		if c.quota.isOwn && s.phase == operation.PreHook {
			continue // the hook runs before the quota is sent
		} else if short := c.shortageAt(s.used[c.quota]); short != nil {
			return short
		}
	}
	return nil
}

func (s *simulation) create(set *podSet, charged bool) {
	s.events++
	object := *set.template.pod
	object.UID = types.UID(strconv.Itoa(s.events))
	set.pods = append(set.pods, &pod{object: &object, charged: charged})
	for _, c := range set.template.charges {
		if charged {
			s.used[c.quota] = quotav1.Add(s.used[c.quota], c.usage)
		}
	}
}

// findNode returns a node for the next pod of a set. If fits is true and the node is nil, the pod is assumed
// to run on an unknown node.
func (s *simulation) findNode(set *podSet) (n *node, why obstacle, fits bool) {
	t := set.template
	for _, claim := range t.exclusiveClaims {
		if s.heldClaims[types.NamespacedName{Namespace: t.pod.Namespace, Name: claim}] {
			return nil, obstacle{claim: claim}, false
		}
	}
	candidates, pod := s.nodes, t.pod
	if len(candidates) == 0 || !t.usesScheduler() {
		return nil, obstacle{}, true
	} else if set.node != nil {
		// A DaemonSet ties each pod to its node by an affinity, which also makes the pod's topology spread
		// constraints ignore the other nodes.
		candidates, pod = []*node{set.node}, pod.DeepCopy()
		pod.Spec.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(pod.Spec.Affinity, set.node.Node().Name)
	}
	n, rejections := s.choose(t, pod, candidates)
	return n, obstacle{rejections: rejections}, n != nil
}

// start makes the first pending pod of a set run.
func (s *simulation) start(set *podSet, n *node) {
	p := set.pods[set.running]
	set.running++
	s.events++
	s.holdClaims(set.template, true)
	if p.node = n; n != nil {
		s.bind(p.object, set.template.requests, n)
	}
}

func (s *simulation) deleteLast(set *podSet) {
	p := set.pods[len(set.pods)-1]
	set.pods = set.pods[:len(set.pods)-1]
	s.events++
	if set.running > len(set.pods) {
		set.running--
		s.holdClaims(set.template, false)
	}
	if p.node != nil {
		s.unbind(p.object, set.template.requests, p.node)
	}
	for _, c := range set.template.charges {
		if p.charged {
			s.used[c.quota] = quotav1.Subtract(s.used[c.quota], c.usage)
		}
	}
}

func (s *simulation) holdClaims(t *template, held bool) {
	for _, claim := range t.exclusiveClaims {
		s.heldClaims[types.NamespacedName{Namespace: t.pod.Namespace, Name: claim}] = held
	}
}
