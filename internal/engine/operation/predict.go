package operation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// clusterTimeout limits the wait for a slow cluster. A note lists the objects that were not tried by then.
const clusterTimeout = time.Minute

// A Case holds documents that are sent together, and everything else that the prediction depends on.
type Case struct {
	renderer.Output
	// Release is the release that rendered the documents, or nil.
	Release *renderer.Release
	// OtherHooks are hooks that will probably run too, but are not checked.
	OtherHooks []*renderer.Document
	// ByHelm is false for plain manifests, which may reach the cluster in any way.
	ByHelm bool
	// Placeholder, if set, is the text that replaces each value that could not be read.
	Placeholder string
	Cluster     cluster.Knowledge
	Checker     judge.Checker
}

// A predictor is the state of one call of Predict.
type predictor struct {
	*Plan
	Case
	client *cluster.Client
	// readContext is not cancelled when Predict returns, because the renders that test a fix read from
	// the cluster later.
	readContext context.Context
	steps       []*step
	// ignored are the documents that the applier, such as Flux or Argo CD, neither sends nor deletes.
	ignored []*renderer.Document
	// reinstalls is set if the applier uninstalls the release first.
	reinstalls bool
	// problems holds the problems that come from the operation, in addition to those that Checker finds.
	problems []judge.Problem
	// remarks are the notes other than those about untried objects.
	remarks []finding.Note
	// untried lists, for each reason, the objects that the cluster was not asked about.
	untried map[string][]string
	// unreadReferents is the set of objects that the release refers to, and that could not be read from the cluster.
	unreadReferents sync.Map
}

// A Prediction holds the problems that an operation will have, and what it will do to each object.
type Prediction struct {
	judge.Result
	// Notes say what could not be tried.
	Notes []finding.Note
	// HelmFails is set, only in a post-renderer, if Helm would fail even without the post-renderer. If it is false,
	// Helm would succeed: any errors are about data that is silently lost, or about a check that the user asked for.
	HelmFails bool
	// Transitions returns what happens to each object. It may read from the cluster.
	Transitions func() []Transition
}

// Predict returns the problems that the operation will have with the documents.
func (p *Plan) Predict(ctx context.Context, c Case) (Prediction, error) {
	f := &predictor{
		Plan: p, Case: c, client: c.Cluster.Client, readContext: context.WithoutCancel(ctx),
		untried: map[string][]string{},
	}
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	f.dropUnsent()
	uninstalled := f.reinstallRenamedChart()
	f.learnCRDs(ctx)
	f.Checker.Sending = judge.Sending{
		ByHelm: f.ByHelm, Helm4: p.Helm == 4, Applies: p.Applies,
		MayExist: p.historyUnknown, Installed: f.byIdentity(f.Installed), UpdatesCRDs: p.updatesCRDs(),
	}
	f.checkMetadata()
	f.checkPostRenderedHooks()
	f.prepareAdmission()
	f.Checker.Surroundings = f.surroundings()
	var answers map[*step]answer
	if f.client != nil {
		f.readLive(ctx)
	}
	var result judge.Result
	var err error
	parallel.Do(func() { result, err = f.Checker.Output(f.Output) }, func() { answers = f.dryRun(ctx) })
	if err != nil {
		return Prediction{Result: result}, err
	}
	if f.ByHelm {
		f.checkKinds(result.Problems)
		f.checkHeldNodePorts(answers)
		result.Failures = slices.Concat(p.Failures, result.Failures, f.checkInstalled(), f.deletions(), uninstalled)
	} else if p.Prune {
		result.Failures = slices.Concat(result.Failures, f.deletions())
	}
	result.Problems = slices.Concat(result.Problems, f.problems)
	if err := f.downgradeUncertain(result.Problems); err != nil {
		return Prediction{Result: result}, err
	}
	// Look for refusals now, because reconcile removes them from the answers.
	serverRefuses := slices.ContainsFunc(slices.Collect(maps.Values(answers)), answer.isRefused)
	result.Problems = append(f.reconcile(result.Problems, answers), f.checkNodePorts(ctx, result.Problems)...)
	result.Problems = f.escalateAwaited(f.adjustForApplier(result.Problems))
	f.noteUnreadReferents()
	return Prediction{
		Result:    result,
		Notes:     append(f.notes(), uncheckedPolicies(result, answers)...),
		HelmFails: f.InPostRenderer && (serverRefuses || f.helmFails(result)),

		Transitions: func() []Transition { return f.transitions(answers) },
	}, nil
}

func (f *predictor) byIdentity(documents []*renderer.Document) map[validate.Identity]map[string]any {
	objects := map[validate.Identity]map[string]any{}
	for _, d := range documents {
		id := f.Checker.Validator.Identify(d.Object())
		objects[id] = d.Object()
		if f.Namespace == "" && (id.Namespace == "" || id.Namespace == "default") {
			// The release is rendered for the default namespace, which an object may name or leave out.
			for _, id.Namespace = range []string{"", "default"} {
				objects[id] = d.Object()
			}
		}
	}
	return objects
}

// manifests returns the documents that are neither hooks nor in crds/.
func (f *predictor) manifests() []*renderer.Document {
	return slices.DeleteFunc(slices.Clone(f.Documents), func(d *renderer.Document) bool {
		return d.Broken() || f.PhaseOf(d) != Manifest
	})
}

// getLive returns an object or a list from the cluster, or nil if that cannot be read.
func (f *predictor) getLive(which cluster.Reference) map[string]any {
	if f.client == nil {
		return nil
	}
	found, _ := f.client.Get(f.readContext, which)
	return found
}

// report adds a problem at a field of a document.
func (f *predictor) report(d *renderer.Document, p validate.Problem) {
	f.problems = append(f.problems, judge.Problem{Problem: p, Document: d, Remote: true})
}

func (f *predictor) leaveUntried(what fmt.Stringer, reason string) {
	f.untried[reason] = append(f.untried[reason], what.String())
}

func (f *predictor) notes() (notes []finding.Note) {
	const mostNamed = 3
	for _, reason := range slices.Sorted(maps.Keys(f.untried)) {
		names := f.untried[reason]
		list := strings.Join(names[:min(len(names), mostNamed)], ", ")
		if len(names) > mostNamed {
			list += fmt.Sprintf(" and %d more", len(names)-mostNamed)
		}
		notes = append(notes, finding.Note{Text: fmt.Sprintf("not tried on the cluster, as %s: %s", reason, list)})
	}
	return append(notes, f.remarks...)
}
