package operation

import (
	"slices"

	"helm-validate/internal/base/annotation"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A Transition pairs the installed version of an object with its new version.
type Transition struct {
	ID      validate.Identity
	Outcome Outcome
	// Before is nil if the installed release does not have the object. After is nil if the new release does not.
	Before, After *renderer.Document
	// Live is the object in the cluster, and Result is the object that the dry run returned. Either is
	// nil if it is not known.
	Live, Result map[string]any
}

// An Outcome is what an operation does with an object.
type Outcome int

// The outcomes.
const (
	Sent       Outcome = iota // created or updated, unless nothing differs
	Deleted                   // no longer rendered, and pruned
	LeftBehind                // no longer rendered, but not pruned
	RunsBefore                // a hook that runs before the other objects are sent
	RunsAfter                 // a hook that runs after them
	SkippedCRD                // in crds/, which the operation does not send
)

// transitions returns a transition for each object of the new release, and then for each installed object that the new
// release no longer has.
func (f *predictor) transitions(answers map[*step]answer) (all []Transition) {
	installed := map[validate.Identity]*renderer.Document{}
	for _, d := range f.Installed {
		if d.InCRDsFolder() || f.PhaseOf(d) == Manifest {
			installed[f.identify(d)] = d
		}
	}
	steps := map[*renderer.Document]*step{}
	for _, s := range f.steps {
		steps[s.Document] = s
	}
	staying := map[validate.Identity]bool{}
	for _, d := range f.ignored {
		staying[f.identify(d)] = true
	}
	for _, d := range slices.Backward(f.Documents) { // of two copies, the last one counts
		id := f.identify(d)
		t := Transition{ID: id, Before: installed[id], After: d}
		if s := steps[d]; s != nil && s.read {
			t.Live, t.Result = s.live, answers[s].Object
			if s.live == nil {
				t.Before = nil
			}
		}
		switch phase := f.PhaseOf(d); {
		case phase == PreHook:
			t.Outcome = RunsBefore
		case phase == PostHook:
			t.Outcome = RunsAfter
		case phase == Never && annotation.Hooks(d.Object()) != nil, staying[id] && id.Name != "":
			continue
		case phase == Never, phase == CRDsFolder && t.Live != nil && !f.updatesCRDs() && !f.Applies:
			t.Outcome = SkippedCRD
		default:
			staying[id] = true
		}
		all = append(all, t)
	}
	slices.Reverse(all)
	for _, d := range f.Installed {
		id := f.identify(d)
		if staying[id] || f.PhaseOf(d) != Manifest || f.isIgnored(d.Object()) {
			continue
		}
		staying[id] = true
		switch object := f.currentState(d); {
		case object == nil:
		case !f.ByHelm && !f.Prune, f.Applier().Keep.On(object), f.isIgnored(object):
			all = append(all, Transition{ID: id, Outcome: LeftBehind, Before: d})
		default:
			all = append(all, Transition{ID: id, Outcome: Deleted, Before: d})
		}
	}
	return all
}

// identify returns a document's identity. If the release has no namespace, an object in the namespace "default" has the
// same identity as an object with no namespace.
func (f *predictor) identify(d *renderer.Document) validate.Identity {
	id := f.Checker.Validator.Identify(d.Object())
	if f.Namespace == "" && id.Namespace == "default" {
		id.Namespace = ""
	}
	return id
}
