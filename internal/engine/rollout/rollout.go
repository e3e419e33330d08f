// Package rollout predicts what happens after the API server has accepted a release: whether its pods are created,
// whether they find a node, a volume and their images, and whether a rolling update can finish.
//
// It simulates the workload controllers on a snapshot of the cluster. Kubernetes' own quota evaluators and scheduler
// filters decide about each pod. Whatever is not known about the cluster is assumed to be in the release's favour.
package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/images"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// clusterTimeout limits the wait for a slow cluster. Anything that has not been read by then is treated as unknown.
const clusterTimeout = 30 * time.Second

// A Case is the input of [Check]: a release whose objects have been validated, and what is known about its cluster.
type Case struct {
	judge.Result
	Plan *operation.Plan
	// HasOtherHooks is set if the operation may run hooks that are not among the documents.
	HasOtherHooks bool
	// Client reads the live cluster, and File is the content of the cluster file. Either may be nil.
	Client *cluster.Client
	File   *cluster.Snapshot
	// Registries is nil unless the images are to be checked. OnlyNewImages skips the images that the
	// installed release already uses.
	Registries    *images.Client
	OnlyNewImages bool
	// Placeholder is the text that replaces each value that could not be read. Images that contain it are not checked.
	Placeholder string
}

// A rollout is the state of one call of Check.
type rollout struct {
	Case
	// sent holds the valid documents that the operation sends, and manifests those of them that are not hooks.
	sent, manifests []*renderer.Document
	byAPI           map[cluster.API][]*renderer.Document
	workloads       []*workload
	// removed holds the workloads that the upgrade deletes.
	removed []*workload
	quotas  []*quota
	notes   []finding.Note
}

// Check returns c.Problems with the problems of the rollout added, and notes on what it could not check. A warning that
// a workload's pods are refused becomes an error if the operation is sure to fail on it.
func Check(ctx context.Context, c Case) ([]judge.Problem, []finding.Note) {
	r := &rollout{Case: c, byAPI: map[cluster.API][]*renderer.Document{}}
	for _, d := range c.Documents {
		id := c.Resource(d)
		api := cluster.API{Version: id.APIVersion, Kind: id.Kind}
		r.byAPI[api] = append(r.byAPI[api], d)
	}
	// Without a cluster, the pods can only conflict with the release's own quotas, PersistentVolumeClaims
	// and host ports.
	mayConflict := len(r.byAPI[cluster.QuotaAPI])+len(r.byAPI[claimAPI]) > 0 || r.daemonsMayCompete()
	if c.Client == nil && c.File == nil && c.Registries == nil && !mayConflict {
		return c.Problems, nil
	}
	r.Problems = slices.Clone(c.Problems)
	reading, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	r.readRelease(reading)
	nodes := r.readCluster(reading)
	r.chargeObjects(reading)
	r.checkRequiredResources()
	r.confirmRefusals(reading)
	r.checkSchedulers(reading)
	r.checkPods(reading, nodes)
	if len(nodes) == 0 {
		r.checkDaemonPorts()
	}
	r.checkClaims(reading)
	if r.Registries != nil {
		r.checkImages(ctx)
	}
	return r.Problems, r.notes
}

// report adds a warning at a field of a document, and returns the warning so that the caller can adjust it.
func (r *rollout) report(d *renderer.Document, id string, path fieldpath.Path, message, hint string) *judge.Problem {
	problem := validate.Problem{
		Rule: id, Warning: true, Path: path, Message: message, Hint: hint, Evidence: []string{message},
	}
	details := admission.Details{Stage: admission.AfterCreate}
	r.Problems = append(r.Problems, judge.Problem{Problem: problem, Document: d, Remote: true, Details: details})
	return &r.Problems[len(r.Problems)-1]
}

func (r *rollout) note(format string, arguments ...any) {
	if note := (finding.Note{Text: fmt.Sprintf(format, arguments...)}); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// mayFail reports whether a problem of a document may be an error. The problem stays a warning if something can still
// change the cluster first: the pod of an earlier hook, or, under a GitOps controller, another part of the repository.
func (r *rollout) mayFail(d *renderer.Document) bool {
	runsFirst := func(w *workload) bool { return w.phase == operation.PreHook && w.document != d }
	return !r.Plan.Applier().IsController && !r.HasOtherHooks && !slices.ContainsFunc(r.workloads, runsFirst)
}

// confirmRefusals looks at each warning that admission refuses a workload's pods, and keeps it, drops it or
// makes it an error. A webhook may correct the pods, or the server may exempt them, so a live cluster is asked
// with a dry run of one pod.
func (r *rollout) confirmRefusals(ctx context.Context) {
	changesAdmission := len(r.byAPI[cluster.NamespaceAPI])+len(r.byAPI[cluster.LimitRangeAPI])+
		len(r.byAPI[cluster.QuotaAPI]) > 0
	var kept []judge.Problem
	for _, p := range r.Problems {
		w := r.workloadOf(p.Document)
		if !p.RefusesPods || w == nil {
			kept = append(kept, p)
			continue
		} else if w.replicas == 0 && p.Rule != rule.PodSecurity { // the server itself warns of Pod Security
			continue
		}
		confirmed := r.Client == nil && r.File != nil && !r.Plan.InPostRenderer
		if answer := r.tryPod(ctx, w); answer != nil && answer.Refusal != nil {
			confirmed = p.MatchesResponse(answer.Refusal.Message)
		} else if answer != nil && !changesAdmission {
			continue
		}
		w.refused = true
		mayArrive := p.Rule == rule.NotInCluster
		isAwaited := w.changes && r.Plan.WaitsFor(w.document)
		p.Warning = !confirmed || mayArrive || !isAwaited || !r.mayFail(w.document)
		kept = append(kept, p)
	}
	r.Problems = kept
}

// tryPod returns the cluster's answer to a dry run of one of a workload's pods, or nil if there is none.
func (r *rollout) tryPod(ctx context.Context, w *workload) *cluster.Answer {
	if r.Client == nil || r.Plan.NoDryRun || w.answer != nil {
		return w.answer
	}
	pod, _ := r.Checker.Validator.Pod(w.document.Object())
	pod.Name, pod.GenerateName = "", "dry-run-"
	// The pod's own ServiceAccount may come with the release.
	pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "", ""
	answer, err := r.Client.Try(ctx, cluster.Request{
		Reference: cluster.Reference{API: podAPI, Namespace: w.namespace},
		Method:    cluster.Create,
		Object:    cluster.Encode(pod),
	})
	if err == nil {
		w.answer = &answer
	}
	return w.answer
}
