// Package judge joins the renderer and the validator: it says what is wrong with a set of
// documents. Hints, the values matrix and exploration all come back to it.
package judge

import (
	"maps"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A Problem is a validator's problem in its document.
type Problem struct {
	validate.Problem
	Document *renderer.Document
	// AcrossRelease is set if the problem takes other documents to show.
	AcrossRelease bool
	// RunsOn is set if the document is two objects, with no --- between them.
	RunsOn bool
	// Remote is set if the problem depends on more than a Checker knows, so that checking
	// an edited document cannot tell whether it is gone.
	Remote bool
	// Grounds are set if it is admission that objects.
	admission.Details
}

// Refused reports whether a server would refuse the field. That is only a warning if the
// built-in catalog says so, but it is the same mistake, and has the same causes and fixes.
func (p Problem) Refused() bool { return !p.Warning || p.RefusedAsOf != "" }

// A Checker holds all that a verdict depends on, besides the documents.
type Checker struct {
	Validator *validate.Validator
	// Skip and Reject hold kinds, alone or as group/version/Kind.
	Skip, Reject []string
	Sending      Sending
	Admission    admission.Chain
	// OtherValues, if set, lists by name the other values that the chart may be installed with.
	OtherValues func() map[string]*renderer.Values

	// Memo, if set, spares documents that have been seen before the work of checking them.
	Memo *Memo
	// Panics takes those of any step that the verdict can do without.
	Panics *panics.Log
}

// A Result is the outcome of checking a release, or a set of manifests.
type Result struct {
	renderer.Output
	Checker  Checker
	Release  *renderer.Release
	Problems []Problem

	verdicts map[*renderer.Document]*verdict
}

// WarmUp reads the schemas that most charts need, for a caller that has a core to spare.
func (c Checker) WarmUp() {
	_, _ = c.Validator.Check(map[string]any{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{"name": "a"}})
}

// Output checks documents that are installed together. It does not learn from the CRDs among them.
func (c Checker) Output(output renderer.Output) (Result, error) {
	verdicts, err := judgeAll(output.Documents, func(d *renderer.Document) (verdict, error) {
		v, err := c.remembered(d)
		if len(v.problems) == 0 {
			d.Forget()
		}
		return v, err
	})
	if err != nil {
		return Result{}, err
	}
	result := Result{Output: output, Checker: c, Problems: combine(problemsOf(verdicts), c.across(verdicts, output.Failures))}
	result.verdicts = make(map[*renderer.Document]*verdict, len(verdicts))
	for _, v := range verdicts {
		result.verdicts[v.document] = v
	}
	return result, nil
}

// Each checks every document by itself.
func (c Checker) Each(documents []*renderer.Document) ([]Problem, error) {
	verdicts, err := judgeAll(documents, c.alone)
	return problemsOf(verdicts), err
}

// Replacing returns the problems of new documents, and those across the release once they
// stand in for some of the old.
func (r Result) Replacing(old, documents []*renderer.Document) ([]Problem, error) {
	verdicts, err := judgeAll(documents, r.Checker.asMember)
	if err != nil {
		return nil, err
	}
	staying := maps.Clone(r.verdicts)
	for _, d := range old {
		delete(staying, d)
	}
	var release []*verdict
	for _, d := range r.Documents {
		if v := staying[d]; v != nil {
			release = append(release, v)
		}
	}
	return append(problemsOf(verdicts), r.Checker.across(append(release, verdicts...), r.Failures)...), nil
}

// Resource names the object of one of the documents.
func (r Result) Resource(d *renderer.Document) finding.Resource {
	if d.Broken() {
		return finding.Resource{}
	}
	id := r.verdicts[d].member.ID
	return finding.Resource{APIVersion: d.Head().APIVersion, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
}

// UncheckedPolicies returns those whose verdict on one of the documents is not known.
func (r Result) UncheckedPolicies(d *renderer.Document) []admission.Unchecked {
	return r.verdicts[d].unchecked
}

// CRDs returns the CustomResourceDefinitions among the documents.
func CRDs(documents []*renderer.Document) (crds []map[string]any) {
	for _, d := range documents {
		if d.IsCRD() {
			crds = append(crds, d.Object())
		}
	}
	return crds
}
