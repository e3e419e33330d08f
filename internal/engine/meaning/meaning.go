// Package meaning checks that a fix does only what it is meant to do.
//
// That a chart validates after an edit is not enough: quotes around false end a type error, and
// also switch on whatever tests that value. So the objects are compared before and after the edit,
// under the values of the run and under all others that are known for the chart. The author of
// the fix says which differences it is meant to make, and any other one rules the fix out.
package meaning

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/engine/judge"
	"helm-validate/internal/inspect"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// Intended reports whether a fix is meant to make a difference.
type Intended func(Difference) bool

// A SideEffect is why an edit is no fix.
type SideEffect struct {
	// Difference is the zero value if a template would no longer render.
	Difference
	// Values names the other values under which it shows. It is empty for those of the run.
	Values string
	// Unchecked is set if none was seen, but not all of the other values could be tried.
	Unchecked bool
}

// String completes "the edit would". It has no names and no values, which may be secret.
func (e *SideEffect) String() string {
	text := "break a template"
	switch {
	case e.Old != nil && e.New != nil:
		text = "change another field of " + kindOf(e.Old)
		if e.Values != "" {
			text = "change " + kindOf(e.Old)
		}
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

// The work on other values is bounded by bytes and not by time, so that a report is the same everywhere.
const (
	budget = 32 << 20
	// renderCost is what a render costs besides the bytes that it prints.
	renderCost = 64 << 10
)

// A Checker checks the fixes of one release. It is not safe for concurrent use.
type Checker struct {
	own    *variant
	others func() []*variant
	budget int
}

// A variant is the chart under one set of values.
type variant struct {
	name   string
	values *renderer.Values
	// release is made when it is first needed.
	release *renderer.Release
	// outputs keeps the renders without any edit, by the templates that were asked for.
	outputs map[string]output
}

// An output has the documents of each template that renders.
type output map[string][]*renderer.Document

// NewChecker does no work until there is a fix to check.
func NewChecker(result judge.Result) *Checker {
	others := sync.OnceValue(func() (variants []*variant) {
		if result.Checker.OtherValues == nil {
			return nil
		}
		valuesByName := result.Checker.OtherValues()
		for _, name := range slices.Sorted(maps.Keys(valuesByName)) {
			variants = append(variants, &variant{name: name, values: valuesByName[name], outputs: map[string]output{}})
		}
		return variants
	})
	return &Checker{own: &variant{release: result.Release, outputs: map[string]output{}}, others: others, budget: budget}
}

// Check returns the first side effect of a change to the release, or nil. An edit may be to a
// template or to a values file. A change of the values themselves is tried only in this release.
func (c *Checker) Check(change renderer.Change, intended Intended) *SideEffect {
	if effect := c.checkVariant(c.own, change, intended); effect != nil || change.Edit == nil {
		return effect
	}
	if c.budget <= 0 && len(c.others()) > 0 {
		return &SideEffect{Unchecked: true}
	}
	isUsersFile := inspect.HasFile(c.own.release.UserValues, change.Edit.File)
	for _, other := range c.others() {
		if isUsersFile && !inspect.HasFile(other.values, change.Edit.File) {
			continue
		}
		if other.release == nil {
			var err error
			if other.release, err = rerender.WithValues(c.own.release, other.values); err != nil {
				continue // Helm refuses these values, with or without the edit
			}
		}
		if effect := c.checkVariant(other, change, intended); effect != nil {
			effect.Values = other.name
			return effect
		}
	}
	return nil
}

// CheckManifest is Check for a document that no template makes.
func CheckManifest(before *renderer.Document, after []*renderer.Document, intended Intended) *SideEffect {
	// The items of a List share their text, so the other items are compared with their own copies.
	unedited, err := before.Redo(renderer.Change{})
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

func (c *Checker) checkVariant(v *variant, change renderer.Change, intended Intended) *SideEffect {
	templates := rerender.TemplatesAffectedBy(v.release, change)
	key := strings.Join(templates, "\n")
	before, rendered := v.outputs[key]
	if !rendered {
		before = c.render(v.release, renderer.Change{}, templates)
		v.outputs[key] = before
	}
	if len(before) == 0 {
		return nil // nothing renders under these values, so nothing can change its meaning
	}

	edited := v.release
	if change.Edit != nil && inspect.TakesValuesFrom(v.release, change.Edit.File) {
		var err error
		if edited, err = v.release.WithEditedValues(*change.Edit); err != nil {
			return &SideEffect{Unchecked: true}
		}
		change = renderer.Change{}
	}
	after := c.render(edited, change, templates)

	var unintended []Difference
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, renders := after[name]; !renders && inspect.Enables(edited, name) {
			return &SideEffect{}
		}
		unintended = append(unintended, Compare(before[name], after[name])...)
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if !inspect.Enables(v.release, name) { // the edit has switched its subchart on
			unintended = append(unintended, Compare(nil, after[name])...)
		}
	}
	unintended = slices.DeleteFunc(unintended, func(d Difference) bool { return isAcceptable(d, intended) })
	if len(unintended) > 0 {
		unintended = withoutRandom(unintended, before, c.render(v.release, renderer.Change{}, templates))
	}
	if len(unintended) > 0 {
		return &SideEffect{Difference: unintended[0]}
	}
	return nil
}

func (c *Checker) render(release *renderer.Release, change renderer.Change, templates []string) output {
	rendered := rerender.RedoPastFailures(release, change, templates)
	c.budget -= renderCost
	for _, documents := range rendered {
		for _, d := range documents {
			c.budget -= len(d.Text)
		}
	}
	return rendered
}

// isAcceptable adds what no fix has to account for. A document that does not parse has no meaning
// to lose, and Kubernetes reads null as an empty text.
func isAcceptable(d Difference, intended Intended) bool {
	if d.Old != nil && d.Old.Broken() {
		return true
	}
	return len(d.Path) > 0 && d.Before == nil && d.After == "" || intended(d)
}

// withoutRandom leaves out the fields that also differ between two renders with no edit.
func withoutRandom(differences []Difference, first, second output) []Difference {
	type field struct {
		document *renderer.Document
		path     string
	}
	random := map[field]bool{}
	for name, documents := range first {
		for _, d := range Compare(documents, second[name]) {
			random[field{d.Old, d.Path.String()}] = len(d.Path) > 0
		}
	}
	return slices.DeleteFunc(differences, func(d Difference) bool { return random[field{d.Old, d.Path.String()}] })
}
