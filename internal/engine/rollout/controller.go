package rollout

// A controller moves a workload from its old pods to new ones, as Kubernetes' controllers do. A DaemonSet has one
// controller for each node.
type controller struct {
	*workload
	// target is the number of pods that should run at the end.
	target     int
	old, fresh podSet
	// hadPods is set if the workload ran pods before the install or upgrade.
	hadPods bool
}

// controllersOf returns the controllers of a workload.
func (s *simulation) controllersOf(w *workload) (controllers []*controller) {
	newController := func(n *node, target int, hadPods bool) *controller {
		c := &controller{workload: w, target: target, fresh: podSet{template: w.template, node: n}, hadPods: hadPods}
		if hadPods {
			c.old = podSet{template: w.previous.template, node: n}
		}
		return c
	}
	hadPods := w.previous != nil && w.previous.replicas > 0 && !w.completes()
	if w.kind != daemonSet || len(s.nodes) == 0 {
		return []*controller{newController(nil, min(w.replicas, maxReplicas), hadPods)}
	}
	for _, n := range s.nodes {
		// A DaemonSet wants a pod on each node that it selects and tolerates, whether or not the pod fits there.
		selects := func(t *template) bool {
			why := t.unfit[n.original].filter
			return !n.isExtra && (why == passed || why > byTaint)
		}
		if had := hadPods && selects(w.previous.template); selects(w.template) {
			controllers = append(controllers, newController(n, 1, had))
		} else if had {
			controllers = append(controllers, newController(n, 0, had))
		}
	}
	return controllers
}

// restore adds the pods that exist before the operation. A pod that is known to run counts as running even if the
// simulation finds no place for it.
func (c *controller) restore(s *simulation) {
	if !c.hadPods {
		return
	}
	set, previous := &c.old, c.previous
	if !c.changes {
		set = &c.fresh
	}
	set.wanted = min(previous.replicas, maxReplicas)
	for len(set.pods) < set.wanted && (len(set.pods) < previous.created || c.kind == daemonSet) {
		s.create(set, previous.isLive || s.shortageFor(set.template) == nil)
	}
	for set.running < min(previous.ready, len(set.pods)) {
		n, _, _ := s.findNode(set)
		s.start(set, n)
	}
	if c.changes && c.strategy.method == rolling {
		// A change of spec.replicas is first applied to the old ReplicaSet.
		set.wanted = c.target
	}
}

// advance takes the controller's next step.
func (c *controller) advance(s *simulation) {
	switch {
	case c.completes():
		c.runOnce(s)
	case c.old.wanted == 0 && !c.strategy.ordered, c.strategy.method == recreate:
		s.scale(&c.old, 0)
		s.scale(&c.fresh, c.target)
	case c.strategy.method == rolling:
		c.roll(s)
	default:
		c.replaceOne(s)
	}
}

// runOnce runs one pod to completion. If one pod of a Job can run, the others can run after it.
func (c *controller) runOnce(s *simulation) {
	if !c.startsPods() {
		return
	}
	if s.scale(&c.fresh, c.target); c.fresh.running > 0 {
		c.target = 0
		s.scale(&c.fresh, 0)
	}
}

// roll takes one step of a Deployment's rolling update.
func (c *controller) roll(s *simulation) {
	s.scale(&c.old, c.old.wanted)
	room := c.target + c.strategy.surge - c.old.wanted - c.fresh.wanted
	s.scale(&c.fresh, min(c.target, c.fresh.wanted+max(room, 0)))
	// The old pods that do not run are deleted first, but they count against maxUnavailable like the others.
	dispensable := c.old.wanted + c.fresh.running - (c.target - c.strategy.unavailable)
	s.scale(&c.old, max(c.old.wanted-max(dispensable, 0), 0))
}

// replaceOne takes one step of a StatefulSet: it scales first, and then replaces one pod at a time.
func (c *controller) replaceOne(s *simulation) {
	old, fresh := c.old.wanted, c.fresh.wanted
	isSettled := c.fresh.running == fresh
	switch {
	case old+fresh > c.target && old > 0:
		old--
	case old+fresh > c.target:
		fresh--
	case old+fresh < c.target && (isSettled || !c.strategy.ordered):
		fresh++
	case old > c.strategy.kept && isSettled:
		old--
		fresh++
	}
	s.scale(&c.old, old)
	s.scale(&c.fresh, fresh)
}
