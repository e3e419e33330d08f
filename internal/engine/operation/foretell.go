package operation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// patience bounds the wait for a cluster that answers slowly. What is left is said to be untried.
const patience = time.Minute

// A Case is documents that are sent together, with all that their fate depends on.
type Case struct {
	renderer.Output
	// Release is that of their chart, or nil.
	Release *renderer.Release
	// OtherHooks will probably run too, and are not judged.
	OtherHooks []*renderer.Document
	// ByHelm is false for plain manifests, which may reach the cluster in any way.
	ByHelm  bool
	Cluster cluster.Knowledge
	Checker judge.Checker
}

// A forecast is the state of one call of Foretell.
type forecast struct {
	*Plan
	Case
	client *cluster.Client
	steps  []*step
	// problems are those that the operation adds to the verdict on each document.
	problems []judge.Problem
	// untried lists, for each reason, the objects that the cluster was not asked about.
	untried map[string][]string
}

// Foretell judges documents as the operation will meet them, and says what it could not try.
func (p *Plan) Foretell(ctx context.Context, c Case) (judge.Result, []finding.Note, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	f := &forecast{Plan: p, Case: c, client: c.Cluster.Client, untried: map[string][]string{}}
	f.learnCRDs(ctx)
	f.Checker.Sending = judge.Sending{ByHelm: c.ByHelm, Helm4: p.Helm == 4, Applies: p.Applies, MayExist: p.blind, Installed: f.byIdentity(p.Installed)}
	f.prepareAdmission(ctx)
	var answers map[*step]answer
	if f.client != nil {
		f.readLive(ctx)
	}
	var result judge.Result
	var err error
	parallel.Do(func() { result, err = f.Checker.Output(c.Output) }, func() { answers = f.dryRun(ctx) })
	if err != nil {
		return result, nil, err
	}
	if c.ByHelm {
		f.checkKinds(result.Problems)
		result.Failures = slices.Concat(p.Failures, result.Failures, f.checkInstalled(), f.deletions(ctx))
	} else if p.Prune {
		result.Failures = slices.Concat(result.Failures, f.deletions(ctx))
	}
	result.Problems = slices.Concat(result.Problems, f.problems)
	if err := f.spareUncertain(result.Problems); err != nil {
		return result, nil, err
	}
	result.Problems = append(f.reconcile(result.Problems, answers), f.checkNodePorts(ctx, result.Problems)...)
	return result, append(f.notes(), uncheckedPolicies(result, answers)...), nil
}

func (f *forecast) byIdentity(documents []*renderer.Document) map[validate.Identity]map[string]any {
	objects := map[validate.Identity]map[string]any{}
	for _, d := range documents {
		objects[f.Checker.Validator.Identify(d.Object())] = d.Object()
	}
	return objects
}

// report adds an error at a field of a document.
func (f *forecast) report(d *renderer.Document, p validate.Problem) {
	f.problems = append(f.problems, judge.Problem{Problem: p, Document: d, Remote: true})
}

func (f *forecast) leaveUntried(what fmt.Stringer, reason string) {
	f.untried[reason] = append(f.untried[reason], what.String())
}

func (f *forecast) notes() (notes []finding.Note) {
	const mostNamed = 3
	for _, reason := range slices.Sorted(maps.Keys(f.untried)) {
		names := f.untried[reason]
		list := strings.Join(names[:min(len(names), mostNamed)], ", ")
		if len(names) > mostNamed {
			list += fmt.Sprintf(" and %d more", len(names)-mostNamed)
		}
		notes = append(notes, finding.Note{Text: fmt.Sprintf("not tried on the cluster, as %s: %s", reason, list)})
	}
	return notes
}
