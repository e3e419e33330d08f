package rollout

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/operation"
)

var (
	kindPath     = fieldpath.New("kind")
	replicasPath = fieldpath.New("spec", "replicas")
)

// An environment is the part of the cluster that a simulation starts from.
type environment struct {
	nodes      []*corev1.Node
	neighbours []*corev1.Pod
	quotas     []*quota
}

// simulate returns the controllers that are stuck in the most favourable of a few simulations. The real outcome
// depends on the order of events and on the scheduler's scores, so a release is only reported if it is stuck in all of
// them. finished is false if a simulation reached maxWork.
func (e environment) simulate(workloads []*workload) (stuck []*controller, finished bool) {
	reversed := slices.Clone(workloads)
	slices.Reverse(reversed)
	for _, order := range [][]*workload{workloads, reversed} {
		for _, packs := range []bool{false, true} {
			simulation := newSimulation(newScheduler(e.nodes, e.neighbours, packs), e.quotas)
			found := simulation.run(order)
			if simulation.work >= maxWork {
				return nil, false
			} else if len(found) == 0 {
				return nil, true
			} else if stuck == nil || len(found) < len(stuck) {
				stuck = found
			}
		}
	}
	return stuck, true
}

// checkPods reports each workload whose pods cannot all be created and placed.
func (r *rollout) checkPods(ctx context.Context, nodes []*corev1.Node) {
	workloads := slices.DeleteFunc(slices.Clone(r.workloads), func(w *workload) bool { return w.refused })
	isLimited := func(w *workload) bool {
		return w.startsPods() && len(nodes)+len(w.template.charges)+len(w.template.exclusiveClaims) > 0
	}
	if !slices.ContainsFunc(workloads, isLimited) {
		return
	}
	e := environment{nodes: nodes, quotas: r.quotas}
	if len(nodes) > 0 {
		e.neighbours = r.readNeighbours(ctx)
	}
	r.reportStuck(e, workloads)
}

// checkDaemonPorts reports DaemonSets that compete for a host port. That needs no knowledge of the nodes, because a
// DaemonSet that runs on a plain Linux node, with no other labels and no taints, runs on every such node.
func (r *rollout) checkDaemonPorts() {
	node := &corev1.Node{}
	node.Name = "any"
	node.Labels = map[string]string{corev1.LabelOSStable: "linux"}
	e := environment{nodes: []*corev1.Node{node}}
	var daemons []*workload
	for _, w := range r.workloads {
		if w.kind != daemonSet || len(w.template.hostPorts) == 0 || w.refused || w.stuck {
			continue
		}
		dropUnknownAffinity(w, false)
		for _, t := range w.templates() {
			t.filterNodes(e.nodes)
			t.charges = nil
		}
		if len(w.template.eligible) > 0 {
			daemons = append(daemons, w)
		}
		defer w.template.filterNodes(nil) // so that later checks do not see the made-up node
	}
	if len(daemons) > 0 {
		r.reportStuck(e, daemons)
	}
}

// reportStuck simulates some workloads, and reports those that are stuck.
func (r *rollout) reportStuck(e environment, workloads []*workload) {
	stuck, finished := e.simulate(workloads)
	if !finished {
		r.note("the release has too many pods to check whether they all fit")
	}
	for _, c := range stuck {
		if c.stuck || !c.startsPods() { // a DaemonSet is reported once for all its nodes
			continue
		}
		c.stuck = true
		if hint := e.betterStrategy(workloads, c); hint != "" {
			r.reportStuckUpdate(c, hint)
		} else {
			r.reportStuckPods(c, stuck, e.nodes)
		}
	}
}

// betterStrategy returns advice on a strategy with which a stuck rolling update finishes, or "" if there is none.
func (e environment) betterStrategy(workloads []*workload, c *controller) string {
	original := c.strategy
	if original.method != rolling || c.old.wanted == 0 {
		return ""
	}
	defer func() { c.strategy = original }()
	finishesWith := func(other strategy) bool {
		c.strategy = other
		stuck, finished := e.simulate(workloads)
		return finished && !slices.ContainsFunc(stuck, func(d *controller) bool { return d.workload == c.workload })
	}
	switch {
	case !finishesWith(strategy{method: recreate}):
		return ""
	case c.kind == daemonSet:
		return "set maxSurge to 0 and maxUnavailable to 1, so that the old pod of a node is stopped first"
	case original.unavailable == 0 && finishesWith(strategy{method: rolling, surge: original.surge, unavailable: 1}):
		return "set strategy.rollingUpdate.maxUnavailable to 1, or strategy.type to Recreate"
	}
	return "set strategy.type to Recreate, which stops all old pods first"
}

func (r *rollout) reportStuckUpdate(c *controller, hint string) {
	limit := fmt.Sprintf("maxUnavailable comes to %d of %d pods", c.strategy.unavailable, c.replicas)
	if c.kind == daemonSet {
		limit = "maxSurge keeps the old pod until then"
	}
	e := c.explain(nil)
	message := fmt.Sprintf("the rolling update of %s cannot finish: "+
		"a new pod must start before an old one stops (%s), but it %s", c.workload, limit, e.consequence)
	r.report(c.document, rule.StuckUpdate, c.strategyPath(e.path), message, hint)
}

// strategyPath returns the field that decides how the workload is updated, or else the fallback.
func (w *workload) strategyPath(fallback fieldpath.Path) fieldpath.Path {
	update := fieldpath.New("spec", "strategy")
	return w.firstWritten(
		fieldpath.New("spec", "updateStrategy", "rollingUpdate", "maxSurge"),
		update.Child("rollingUpdate", "maxUnavailable"), update.Child("type"), update.Child("rollingUpdate"),
		replicasPath, fallback)
}

func (r *rollout) reportStuckPods(c *controller, stuck []*controller, nodes []*corev1.Node) {
	e := c.explain(nodes)
	started := c.fresh.running
	subject := c.subject(started)
	if c.kind == daemonSet && c.fresh.node != nil {
		others := slices.DeleteFunc(slices.Clone(stuck), func(d *controller) bool { return d.workload != c.workload })
		if len(others) < len(nodes) {
			subject = fmt.Sprintf("on %s, the pod of %s", countNodes(len(others)), c.workload)
		}
	}
	if started > 0 && c.has(replicasPath) {
		e.path = replicasPath
		e.hint = fmt.Sprintf("there is room for %d; run fewer replicas, or %s", started, e.hint)
	}
	message := subject + " " + e.consequence
	if c.phase != operation.Manifest {
		message += "; the hook will hang"
	}
	p := r.report(c.document, e.rule, e.path, message, e.hint)
	p.Warning = !r.exceedsQuotaAlone(c)
}

// exceedsQuotaAlone reports whether the operation waits for more of a workload's pods than a quota could
// ever hold. It always returns false in a post-renderer, where an error blocks Helm, because a webhook
// may still change what the pods request.
func (r *rollout) exceedsQuotaAlone(c *controller) bool {
	s := c.fresh.obstacle.shortage
	if s == nil || s.quota.isOwn || r.Plan.InPostRenderer || !r.Plan.WaitsFor(c.document) || !r.mayFail(c.document) {
		return false
	}
	// Helm 3 does not wait for the pods that may be unavailable.
	return s.times(c.replicas-c.strategy.unavailable).shortageAt(nil) != nil
}

// subject names the pods of a workload that do not start, for a message.
func (w *workload) subject(started int) string {
	switch {
	case w.kind == podAPI.Kind:
		return w.String()
	case started > 0:
		return fmt.Sprintf("%d of the %d pods of %s", w.replicas-started, w.replicas, w)
	}
	return "the pods of " + w.String()
}
