// Package meaning checks that a fix does only what it is meant to do.
//
// It is not enough that a chart validates after an edit. Quoting false removes a type error, but also
// switches on every condition that tests the value. So the objects are compared before and after the edit,
// under the values of the run and under every other known set of values for the chart. The caller says which
// differences the fix is meant to make, and any other difference rules the fix out.
package meaning

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/inspect"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// An Intended function reports whether a fix is meant to make the given difference.
type Intended func(Difference) bool

// A SideEffect is the reason why an edit cannot be offered as a fix.
type SideEffect struct {
	// Difference is the zero value if a template would no longer render.
	Difference
	// Values names the set of values under which the difference appears. It is empty for the run's own values.
	Values string
	// Unchecked is set if no difference was found, but not every set of values could be tried.
	Unchecked bool
}

// Refusal returns the hint that explains why an edit, such as "adding quotes", is not offered.
func (e *SideEffect) Refusal(edit string) string {
	return "there is no safe fix: " + edit + " would " + e.String()
}

// String completes the phrase "the edit would". It leaves out object names and values, which may be secret.
func (e *SideEffect) String() string {
	text := "break a template"
	switch {
	case e.Old != nil && e.New != nil && e.Values == "":
		text = "change another field of " + kindOf(e.Old)
	case e.Old != nil && e.New != nil:
		text = "change " + kindOf(e.Old)
	case e.Old != nil:
		text = "remove " + kindOf(e.Old)
	case e.New != nil:
		text = "add " + kindOf(e.New)
	}
	if e.Values != "" {
		text += " under " + e.Values
	}
	return text
}

func kindOf(d *renderer.Document) string { return "the " + cmp.Or(d.Head().Kind, "document") }

// The work is limited by bytes rendered, not by time, so that a report is the same on every machine.
const (
	budget = 32 << 20
	// renderCost is the fixed cost of a render, on top of the bytes that it prints.
	renderCost = 64 << 10
)

// A Checker looks for side effects of the fixes for one release. It is not safe for concurrent use.
type Checker struct {
	own    *variant
	others func() []*variant
	budget int
}

// An editKey identifies an edit across jobs, which may load a file separately.
type editKey struct {
	path, text, newText string
	start, end          int
}

// A variant is the chart under one set of values.
type variant struct {
	name string
	judge.OtherValues
	// release is created on first use.
	release *renderer.Release
	// outputs caches the unedited renders, by their list of templates.
	outputs once.PerKey[string, output]
}

// An output holds the documents of each template that rendered without an error.
type output map[string][]*renderer.Document

// NewChecker returns a Checker for the release in result. It does no work until Check is called.
func NewChecker(result judge.Result) *Checker {
	others := sync.OnceValue(func() (variants []*variant) {
		if result.Checker.OtherValues == nil {
			return nil
		}
		valuesByName := result.Checker.OtherValues()
		for _, name := range slices.Sorted(maps.Keys(valuesByName)) {
			variants = append(variants, &variant{name: name, OtherValues: valuesByName[name]})
		}
		return variants
	})
	return &Checker{own: &variant{release: result.Release}, others: others, budget: budget}
}

// Check returns the first side effect of a change, or nil. An edit to a template or a values file is tried under every
// known set of values. A change that only replaces values is tried only with the run's own values.
func (c *Checker) Check(change renderer.Change, intended Intended) *SideEffect {
	budgetBefore := c.budget
	if effect := c.checkVariant(c.own, change, intended); effect != nil || change.Edit == nil {
		return effect
	}
	if c.budget <= 0 && len(c.others()) > 0 {
		return &SideEffect{Unchecked: true}
	}
	// The real work depends on what other jobs have done already, so the budget pays an estimate.
	c.budget -= len(c.others()) * (budgetBefore - c.budget)
	for _, other := range c.others() {
		if effect := c.checkOther(other, change, intended); effect != nil {
			effect.Values = other.name
			return effect
		}
	}
	return nil
}

// checkOther is like checkVariant, for values other than the run's own. The change must have an edit.
func (c *Checker) checkOther(other *variant, change renderer.Change, intended Intended) *SideEffect {
	edit := change.Edit
	key := editKey{edit.File.Path, edit.File.Text, edit.NewText, edit.Start, edit.End}
	if _, isIdle := other.IdleEdits.Load(key); isIdle {
		return nil
	}
	values, err := other.Merge()
	if err == nil && other.release == nil {
		other.release, err = rerender.WithValues(c.own.release, values)
	}
	if err != nil {
		return nil // Helm rejects these values, with or without the edit
	} else if inspect.HasFile(c.own.release.UserValues, edit.File) && !inspect.HasFile(values, edit.File) {
		return nil
	}
	isIdle := true
	effect := c.checkVariant(other, change, func(d Difference) bool {
		isIdle = false
		return intended(d)
	})
	if effect == nil && isIdle {
		other.IdleEdits.Store(key, true)
	}
	return effect
}

// CheckManifest is like [Checker.Check], for a document that does not come from a template. after holds the
// documents that result from the change.
func CheckManifest(
	before *renderer.Document, change renderer.Change, after []*renderer.Document, intended Intended,
) *SideEffect {
	// Redo may return several items of a List, which share one text. To get the unedited versions of the same items,
	// apply an edit that changes nothing.
	if edit := change.Edit; edit != nil {
		change.Edit = &textfile.Edit{Place: edit.Place, NewText: edit.Text()}
	}
	unedited, err := before.Redo(change)
	if err != nil {
		return &SideEffect{Unchecked: true}
	}
	for _, difference := range Compare(unedited, after) {
		if !isAcceptable(difference, intended) {
			return &SideEffect{Difference: difference}
		}
	}
	return nil
}

// checkVariant returns the first side effect that a change has under one set of values, or nil.
func (c *Checker) checkVariant(v *variant, change renderer.Change, intended Intended) *SideEffect {
	templates := rerender.TemplatesAffectedBy(v.release, change)
	renderUnedited := func() output { return c.render(v.release, renderer.Change{}, templates, v == c.own) }
	before := v.outputs.Get(strings.Join(templates, "\n"), renderUnedited)
	if len(before) == 0 {
		return nil // nothing renders under these values, so there is nothing to compare
	}

	edited := v.release
	if change.Edit != nil && inspect.TakesValuesFrom(v.release, change.Edit.File) {
		var err error
		if edited, err = rerender.WithEditedValues(v.release, *change.Edit); err != nil {
			return &SideEffect{Unchecked: true}
		}
		change = renderer.Change{}
	}
	after := c.render(edited, change, templates, v == c.own)

	var unintended []Difference
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, renders := after[name]; !renders && inspect.Enables(edited, name) {
			return &SideEffect{}
		}
		unintended = append(unintended, Compare(before[name], after[name])...)
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if !inspect.Enables(v.release, name) { // the edit has enabled this template's subchart
			unintended = append(unintended, Compare(nil, after[name])...)
		}
	}
	unintended = slices.DeleteFunc(unintended, func(d Difference) bool { return isAcceptable(d, intended) })
	if len(unintended) > 0 {
		random := RandomFields{}
		for name, documents := range renderUnedited() {
			random.Add(before[name], documents)
		}
		unintended = slices.DeleteFunc(unintended, func(d Difference) bool { return len(d.Path) > 0 && random.Has(d) })
	}
	if len(unintended) > 0 {
		return &SideEffect{Difference: unintended[0]}
	}
	return nil
}

// render renders some templates. Only a render of the run's own release is charged to the budget.
func (c *Checker) render(release *renderer.Release, change renderer.Change, templates []string, isOwn bool) output {
	rendered := rerender.RedoPastFailures(release, change, templates)
	if !isOwn {
		return rendered
	}
	c.budget -= renderCost
	for _, documents := range rendered {
		for _, d := range documents {
			c.budget -= len(d.Text)
		}
	}
	return rendered
}

// isAcceptable reports whether a difference is intended or harmless. Any change to a document that did not parse
// is harmless, and so is a change from null to "", which Kubernetes treats the same.
func isAcceptable(d Difference, intended Intended) bool {
	if d.Old != nil && d.Old.Broken() {
		return true
	}
	return len(d.Path) > 0 && d.Before == nil && d.After == "" || intended(d)
}

// RandomFields is the set of fields that differ between two renders of the same input.
type RandomFields map[fieldID]bool

type fieldID struct {
	document *renderer.Document
	path     string
}

// Add records the fields of first that differ in second.
func (r RandomFields) Add(first, second []*renderer.Document) {
	for _, d := range Compare(first, second) {
		r[fieldID{d.Old, d.Path.String()}] = true
	}
}

// Has reports whether d is a difference in a random field.
func (r RandomFields) Has(d Difference) bool { return r[fieldID{d.Old, d.Path.String()}] }
