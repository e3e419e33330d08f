package operation

import (
	"errors"
	"net/url"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/equality"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/switches"
	"helm-validate/renderer"
)

// surroundings describes the objects outside the release that the release's objects may refer to.
func (f *predictor) surroundings() *referent.Surroundings {
	s := &referent.Surroundings{
		Upgrade: f.Upgrade, NoInstall: f.Upgrade && !f.Install, Hooks: f.hookOrder(),
		NamespaceUnknown: f.Namespace == "",
		Elsewhere:        []referent.Set{f.Cluster.Declared, f.referentsOf(f.OtherHooks)},
		CountFilesWith:   f.Cluster.CountFilesWith,
	}
	if f.Installed != nil {
		isHook := func(d *renderer.Document) bool { return f.ByHelm && annotation.Hooks(d.Object()) != nil }
		s.Installed = f.referentsOf(slices.DeleteFunc(slices.Clone(f.Installed), isHook))
	}
	if f.client != nil || f.Checker.Admission.Cluster != nil {
		s.Cluster = f.clusterLookup()
	}
	if f.Release != nil || f.Operation.Release != "" {
		s.Release = f.name()
	}
	if f.Release != nil {
		search := switches.NewSearch(f.Release, f.Documents, f.Checker.Panics)
		s.InValues, s.Switch = search.InValues, search.Find
	}
	return s
}

func (f *predictor) hookOrder() referent.HookOrder {
	switch by := f.Applier(); {
	case by.OnlyTemplates:
		return referent.InWaves
	case by.IsController && !f.ByHelm:
		return referent.AsManifests
	case f.NoHooks:
		return referent.NotRun
	}
	return referent.AsHelm
}

func (f *predictor) referentsOf(documents []*renderer.Document) referent.Set {
	set := referent.Set{}
	for _, d := range documents {
		for _, object := range referent.Of(d.Object(), f.Namespace) {
			object.Kept = !f.ByHelm && !f.Prune || f.Applier().Keep.On(d.Object())
			set.Add(object)
		}
	}
	return set
}

// clusterLookup returns a function that gets one object from the cluster, or else from the cluster file. The function's
// second result reports whether the answer is certain. An object that the cluster file lacks may still exist, because
// kinds such as Secret are not saved in that file.
func (f *predictor) clusterLookup() func(referent.ID) (*referent.Object, bool) {
	// Helm 3 does not pass hooks to a post-renderer, so without the chart an unseen hook may create anything.
	seesHooks := !f.InPostRenderer || f.Helm == 4 || f.Release != nil || f.NoHooks
	var silent atomic.Bool // set once the cluster has failed to answer, so that we do not wait for it again
	return func(id referent.ID) (*referent.Object, bool) {
		api := cluster.API{Version: "v1", Kind: id.Kind}
		if f.client != nil && f.client.Serves(api) && !silent.Load() {
			which := cluster.Reference{API: api, Namespace: id.Namespace, Name: id.Name}
			live, err := f.client.Get(f.readContext, which)
			if found := referent.Of(live, id.Namespace); found != nil {
				found[0].Kept = f.Applier().Keep.On(live)
				return &found[0], true
			} else if err == nil {
				return nil, seesHooks
			}
			if _, isNetwork := errors.AsType[*url.Error](err); isNetwork {
				silent.Store(true)
			}
			f.unreadReferents.Store(id.String(), true)
		}
		if file := f.Checker.Admission.Cluster; file != nil {
			if found := file.Referents[id]; found != nil {
				return &found[len(found)-1], true
			}
		}
		return nil, false
	}
}

// noteUnreadReferents records the objects that the release refers to, and that could not be read.
func (f *predictor) noteUnreadReferents() {
	var names []string
	for name := range f.unreadReferents.Range {
		names = append(names, name.(string))
	}
	if slices.Sort(names); names != nil {
		f.untried["what the release refers to could not be read"] = names
	}
}

// escalateAwaited turns a warning into an error if the problem keeps pods from starting, and the operation waits for
// those pods. It drops the problem of a Pod's missing ServiceAccount if the server has already refused that Pod.
func (f *predictor) escalateAwaited(problems []judge.Problem) []judge.Problem {
	for i, p := range problems {
		// A mutating webhook may still repair a pod, so a post-renderer cannot be sure that the pod fails to start.
		mayBeRepaired := p.Rule != rule.MissingKey && p.Rule != rule.HookOrder
		isCertain := !f.InPostRenderer || f.Real && f.client != nil && !mayBeRepaired
		if p.StopsPods && isCertain && f.ByHelm && !f.Applier().IsController &&
			f.WaitsFor(p.Document) && f.startsPods(p.Document) {
			problems[i].Warning = false
		}
	}
	refused := map[*renderer.Document]bool{}
	for _, p := range problems {
		refused[p.Document] = refused[p.Document] || p.Rule == rule.ClusterRefusal && !p.Warning
	}
	return slices.DeleteFunc(problems, func(p judge.Problem) bool {
		return refused[p.Document] && p.Rule == rule.MissingObject && p.Path.Field() == "serviceAccountName"
	})
}

// startsPods reports whether the operation is sure to start new pods for a workload.
func (f *predictor) startsPods(d *renderer.Document) bool {
	if f.PhaseOf(d) != Manifest {
		return true
	}
	id := f.Checker.Validator.Identify(d.Object())
	old, live := f.Checker.Sending.Installed[id], f.Checker.Sending.Live[id]
	if old == nil {
		return live == nil && !f.historyUnknown
	}
	// An autoscaler may have scaled the workload to 0, and Helm does not reset replicas unless the chart changes it.
	if fieldpath.As[any](live, "spec", "replicas") == int64(0) {
		return false
	}
	before, _ := f.Checker.Validator.Pod(old)
	after, _ := f.Checker.Validator.Pod(d.Object())
	return d.Head().Kind != "Pod" && !equality.Semantic.DeepEqual(before, after)
}
