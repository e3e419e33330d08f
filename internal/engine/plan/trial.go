package plan

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/stub"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// objects holds the documents of one render, by kind and name.
type objects map[[2]string][]*renderer.Document

func keyOf(d *renderer.Document) [2]string { return [2]string{d.Head().Kind, d.Head().Name} }

func index(documents []*renderer.Document) objects {
	all := objects{}
	for _, d := range documents {
		all[keyOf(d)] = append(all[keyOf(d)], d)
	}
	return all
}

// find returns this render's version of an object, or nil. A document without a namespace matches any namespace.
func (o objects) find(d *renderer.Document) (found *renderer.Document) {
	for _, other := range o[keyOf(d)] {
		a, b := d.Head().Namespace, other.Head().Namespace
		if a == b || found == nil && (a == "" || b == "") {
			found = other
		}
	}
	return found
}

// A chart renders single templates of a release again, with something changed. Rendering is most of the cost of a plan,
// so a chart can also tell from a template's text which helpers it may call. Callers use that to skip renders.
type chart struct {
	*renderer.Release
	// texts holds the text of each template and each helper, by name. The entry passedToTpl holds the text of all
	// values and files that contain "{{".
	texts map[string]string
	// byFileName lists the templates that have each file name.
	byFileName map[string][]string
	// laterTexts caches the results of [chart.later].
	laterTexts once.PerKey[string, string]
}

const passedToTpl = "passed to tpl"

func newChart(r *renderer.Release) *chart {
	c := &chart{Release: r, texts: map[string]string{}, byFileName: map[string][]string{}}
	for name, text := range r.Sources(nil) {
		c.texts[name] = text
		c.byFileName[path.Base(name)] = append(c.byFileName[path.Base(name)], name)
		for _, definition := range strings.Split(text, `define "`)[1:] {
			helper, body, _ := strings.Cut(definition, `"`)
			c.texts[helper] += body
		}
	}
	var passed []string
	fieldpath.Visit(r.Values(), func(_ fieldpath.Path, value any) {
		passed = append(passed, fieldpath.As[string](value))
	})
	for u := range r.Index.Top.All {
		for name, file := range u.Files {
			if isDataFile(name) {
				passed = append(passed, file.Text)
			}
		}
	}
	isPlain := func(text string) bool { return !strings.Contains(text, "{{") }
	c.texts[passedToTpl] = strings.Join(slices.DeleteFunc(passed, isPlain), "\n")
	return c
}

// isDataFile reports whether a chart's file is of the kind that templates read with .Files.
func isDataFile(name string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return chartindex.MayGoToTpl(name) && !slices.ContainsFunc([]string{"crds/", "ci/", "values", "Chart."}, hasPrefix)
}

// reach returns the name of a template, and the names of the helpers and templates that it may include. It takes any
// quoted name to be an include, and does not follow the names in skipped.
func (c *chart) reach(template string, skipped ...string) []string {
	names := []string{template}
	add := func(name string) {
		if c.texts[name] != "" && !slices.Contains(names, name) && !slices.Contains(skipped, name) {
			names = append(names, name)
		}
	}
	for i := 0; i < len(names); i++ {
		text := c.texts[names[i]]
		if strings.Contains(text, "tpl ") {
			add(passedToTpl)
		}
		for quoted := range strings.SplitSeq(text, `"`) {
			add(quoted)
			for _, name := range c.byFileName[path.Base(quoted)] {
				if strings.HasSuffix(name, quoted) {
					add(name)
				}
			}
		}
	}
	return names
}

// needed returns the set of names that are in the [chart.reach] of any of the templates.
func (c *chart) needed(templates []string) map[string]bool {
	names := map[string]bool{}
	for _, template := range templates {
		for _, name := range c.reach(template) {
			names[name] = true
		}
	}
	return names
}

// mayRun reports whether a template, or anything in its [chart.reach], has a text for which passes returns true.
func (c *chart) mayRun(template string, passes func(text string) bool, skipped ...string) bool {
	return slices.ContainsFunc(c.reach(template, skipped...), func(name string) bool { return passes(c.texts[name]) })
}

func containing(word string) func(text string) bool {
	return func(text string) bool { return strings.Contains(text, word) }
}

// undo renders the templates with the given edits undone. It returns nil if that fails.
func (c *chart) undo(templates []string, edits ...*edit) objects {
	r, hunks := c.Release, map[string][]udiff.Edit{}
	var err error
	for _, e := range edits {
		if !e.isSwitch {
			continue
		}
		// Only a new release turns a subchart on or off.
		if r, err = rerender.With(r, e.values[0].Path, e.values[0].Before); err != nil {
			return nil
		}
	}
	var values any = r.Values()
	for _, e := range edits {
		for _, value := range e.values {
			if values = value.Path.With(values, value.Before); value.Before == nil {
				values = value.Path.Without(values)
			}
		}
		if e.template != "" {
			hunks[e.template] = append(hunks[e.template], e.hunk)
		}
	}
	sources := r.Sources(nil)
	for name, undoing := range hunks {
		if sources[name], err = udiff.Apply(sources[name], undoing); err != nil {
			return nil
		}
	}
	return c.render(r, templates, sources, values.(map[string]any))
}

// render renders the named templates. sources holds the text of every template, and render modifies that map. If
// templates is nil, it renders all of them. It returns nil if the render fails.
func (c *chart) render(
	r *renderer.Release, templates []string, sources map[string]string, values map[string]any,
) objects {
	needed, isPartial := c.needed(templates), templates != nil
	for name, text := range sources {
		sources[name] = stub.Insert(text)
		isPartial = isPartial && !flow.ChangesValues(text)
	}
	fewer := maps.Clone(sources)
	maps.DeleteFunc(fewer, func(name, _ string) bool {
		t := r.Index.Templates[name]
		return isPartial && !needed[name] && t != nil && !t.MayHoldHelpers()
	})
	documents, err := r.RenderSources(fewer, values, stub.Answer)
	if err != nil && len(fewer) < len(sources) && strings.Contains(err.Error(), "no template") {
		documents, err = r.RenderSources(sources, values, stub.Answer) // a template computes the name of an include
	}
	if err != nil || slices.ContainsFunc(documents, (*renderer.Document).Broken) {
		return nil
	}
	return index(slices.Concat(r.CRDs(), documents))
}
