// Package plan says what an operation changes, which edit causes each change, and what side effects the change has. The
// package also finds what an upgrade loses without failing.
package plan

import (
	"cmp"
	"slices"

	"helm-validate/internal/applier"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A Case is an operation whose outcome has been predicted.
type Case struct {
	Transitions []operation.Transition
	Applier     *applier.Applier
	// Now is what is being installed, and Earlier is what is installed already.
	Now, Earlier Revision
}

// A Revision holds the known inputs of one version of a release. Every field but Redactor is optional.
type Revision struct {
	Release *renderer.Release
	// Documents are the output of the release, before any post-renderer.
	Documents []*renderer.Document
	// StoredVersion is the version of the installed chart. It is set only if that chart is not available, so that
	// Release combines the new chart with the values that the cluster has stored.
	StoredVersion string
	// ReadFile returns the text of one of the user's files, or "" if the revision does not have it.
	ReadFile func(path string) string
	Build    Build
	// Redactor returns the redactor for this revision's secrets. Preparing one is slow, so it is called only if needed.
	Redactor func() *redact.Redactor
}

// A Build lists the inputs from which a tool such as kustomize or Flux has made a job's documents and values.
type Build struct {
	// Files are the names of all files that can affect the result.
	Files []string
	// Variables maps the name of each ${NAME} variable to the place that sets it. There is one map for each Flux
	// Kustomization, innermost first, because a variable's value can use the variables of an outer Kustomization.
	Variables []map[string]renderer.Place
}

// A change is a [finding.Change] that has not been redacted yet.
type change struct {
	operation.Transition
	action  finding.Action
	fields  []field
	effects []string
	// restarts is set if the pods of a workload are replaced. pods is their number, or 0 if that is not known.
	restarts bool
	pods     int
	// explanation says why the object is created or deleted. In an update, each field has its own.
	explanation
}

// An explanation holds the edits that cause a change.
type explanation struct {
	causes []*edit
	// isFinal is set once the search for further causes has ended.
	isFinal bool
}

// Make returns the changes of an operation, and its other effects, such as the hooks that run. Secrets are redacted.
func Make(c Case) ([]finding.Change, []finding.Effect) {
	names := randomNames(c.Transitions)
	var changes []*change
	var effects []finding.Effect
	for _, t := range c.Transitions {
		if t.Outcome == operation.Sent || t.Outcome == operation.Deleted {
			changes = append(changes, changeOf(t))
		}
		if text := c.effectOf(t); text != "" {
			effects = append(effects, finding.Effect{Resource: c.resourceOf(t, names), Text: text})
		}
	}
	c.findCauses(changes)
	changes = slices.DeleteFunc(changes, func(ch *change) bool {
		return ch.action == finding.Update && len(ch.fields)+len(ch.effects) == 0
	})
	addEffects(changes, c.Transitions)
	return c.present(changes, names), effects
}

// changeOf returns the change for an object that is sent or deleted. An update has no fields if nothing differs.
func changeOf(t operation.Transition) *change {
	c := &change{Transition: t, action: finding.Update}
	switch {
	case t.Outcome == operation.Deleted:
		c.action = finding.Delete
	case t.Before == nil && t.Live == nil:
		c.action = finding.Create
	case t.Live != nil && t.Result != nil:
		c.fields = compare(t.Live, t.Result)
	case t.Before == nil:
		c.effects = []string{"exists already, and was not compared, since there was no dry run"}
	case t.Before.Text != t.After.Text:
		c.fields = compare(t.Before.Object(), t.After.Object())
	}
	return c
}

// explanations returns the explanation of each field of an update, or that of the object as a whole.
func (ch *change) explanations() (all []*explanation) {
	if ch.action != finding.Update {
		return []*explanation{&ch.explanation}
	}
	for i := range ch.fields {
		all = append(all, &ch.fields[i].explanation)
	}
	return all
}

func (ch *change) isExplained() bool {
	return !slices.ContainsFunc(ch.explanations(), func(e *explanation) bool { return !e.isFinal })
}

// markExplained ends the search for those parts of a change that have a cause.
func (ch *change) markExplained() {
	for _, e := range ch.explanations() {
		e.isFinal = len(e.causes) > 0
	}
}

// documentOf returns the new version of an object or, if there is none, the installed one.
func documentOf(t operation.Transition) *renderer.Document { return cmp.Or(t.After, t.Before) }

// templatesOf returns the templates that render the objects in either revision.
func templatesOf(changes []*change) (templates []string) {
	for _, ch := range changes {
		templates = append(templates, documentOf(ch.Transition).Template, cmp.Or(ch.Before, ch.After).Template)
	}
	slices.Sort(templates)
	return slices.Compact(templates)
}
