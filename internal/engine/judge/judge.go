// Package judge runs the validator on rendered documents, and returns their problems without asking a cluster. The
// first check of a release, the renders that test a fix, and --explore all use it.
package judge

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A Problem is a problem that the validator found, together with its document.
type Problem struct {
	validate.Problem
	Document *renderer.Document
	// AcrossRelease is set if the problem was found by comparing the document with others.
	AcrossRelease bool
	// RunsOn is set if the document is two objects, with no --- between them.
	RunsOn bool
	// Remote is set if the problem depends on something that a Checker does not know, such as the answer to a dry run.
	// Checking an edited document then cannot show whether the problem is gone.
	Remote bool
	// Minor is set for a warning from the server that seldom needs an edit.
	Minor bool
	// Details is set if the problem comes from admission control.
	admission.Details
}

// Refused reports whether a server would refuse the field. It is also true for a warning that comes from the built-in
// catalog of CRDs, because that mistake has the same causes and fixes as a refusal.
func (p Problem) Refused() bool { return !p.Warning || p.RefusedAsOf != "" }

// OtherValues is a set of values that a chart may also be installed with.
type OtherValues struct {
	// Merge returns the merged values.
	Merge func() (*renderer.Values, error)
	// IdleEdits records the edits that change nothing under these values. Jobs that have the same OtherValues share it,
	// so that the work does not grow with the square of the number of releases.
	IdleEdits *sync.Map
}

// A Checker checks documents. It holds everything besides the documents that the result depends on.
type Checker struct {
	Validator *validate.Validator
	// Skip lists the kinds that are not checked, and Reject the kinds that are always an error. Each is written as Kind
	// or as group/version/Kind.
	Skip, Reject []string
	Sending      Sending
	Admission    admission.Chain
	// Surroundings, if set, describes other objects that the documents may refer to, such as a Secret in the cluster.
	Surroundings *referent.Surroundings
	// OtherValues, if set, returns, by name, the other sets of values that the chart may be installed with.
	OtherValues func() map[string]OtherValues

	// Memo, if set, caches the result for each document, so that an identical document is not checked again.
	Memo *Memo
	// KeepsObjects is set if other jobs share the documents. Otherwise a valid document's decoded object is dropped
	// after the check, to save memory.
	KeepsObjects bool
	// Panics logs the panics of optional steps.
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

// WarmUp loads the schemas that most charts need. Call it while a processor is idle.
func (c Checker) WarmUp() {
	_, _ = c.Validator.Check(map[string]any{
		"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{"name": "a"},
	})
}

// Output checks documents that are installed together. The validator must already know the CRDs among them.
func (c Checker) Output(output renderer.Output) (Result, error) {
	verdicts, err := judgeAll(output.Documents, func(d *renderer.Document) (verdict, error) {
		v, err := c.checkCached(d)
		if len(v.problems) == 0 && !c.KeepsObjects {
			d.Forget()
		}
		return v, err
	})
	if err != nil {
		return Result{}, err
	}
	problems := combine(problemsOf(verdicts), c.checkAcross(verdicts, output.Failures))
	result := Result{Output: output, Checker: c, Problems: problems}
	result.verdicts = make(map[*renderer.Document]*verdict, len(verdicts))
	for _, v := range verdicts {
		result.verdicts[v.document] = v
	}
	return result, nil
}

// Each checks every document by itself.
func (c Checker) Each(documents []*renderer.Document) ([]Problem, error) {
	verdicts, err := judgeAll(documents, c.checkAlone)
	return problemsOf(verdicts), err
}

// Replacing checks the release again, with new documents in place of old. It returns the problems of the new
// documents, and those found by comparing all the documents with each other. The selectors of unchanged documents are
// not checked again, because one that matches nothing is compared with every workload, which is slow.
func (r Result) Replacing(old, documents []*renderer.Document) ([]Problem, error) {
	verdicts, err := judgeAll(documents, r.Checker.checkAsMember)
	if err != nil {
		return nil, err
	}
	replaced := sets.New(old...)
	var release []*verdict
	for _, d := range r.Documents {
		if v := r.verdicts[d]; v != nil && !replaced.Has(d) {
			unchanged := *v
			unchanged.member.SkipSelector = true
			release = append(release, &unchanged)
		}
	}
	return append(problemsOf(verdicts), r.Checker.checkAcross(append(release, verdicts...), r.Failures)...), nil
}

// Resource returns the identity of the object in one of the result's documents.
func (r Result) Resource(d *renderer.Document) finding.Resource {
	if d.Broken() {
		return finding.Resource{}
	}
	id := r.verdicts[d].member.ID
	return finding.Resource{APIVersion: d.Head().APIVersion, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
}

// UncheckedPolicies returns the admission policies that could not be evaluated for a document.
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

// Render renders a release, and adds the failures that concern it as a whole: unused values and its size.
func (c Checker) Render(release *renderer.Release) (output renderer.Output) {
	var unused []*renderer.Failure
	parallel.Do(func() { output = release.Render() }, func() { unused = c.UnusedValues(release) })
	output.Failures = slices.Concat(output.Failures, unused, inspect.CheckSize(release, output))
	return output
}

// UnusedValues returns a warning for each value that no template reads.
func (c Checker) UnusedValues(release *renderer.Release) (unused []*renderer.Failure) {
	c.Panics.Run(func() { unused = valueuse.Check(release) })
	return unused
}
