package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

// A remedy is a change to the values that may make the API server's admission control accept an object.
type remedy struct {
	key    renderer.Path
	values map[string]any
	hint   string
	// onlyDisables is set if the change only switches off part of the object. The template itself is then still wrong.
	onlyDisables bool
}

// explainObjection finds the value that makes admission control reject a valid object. It offers no edit, because
// only the author knows whether the workload can run with fewer privileges or resources.
func (d *diagnosis) explainObjection(lp *locatedProblem, e *explanation) {
	e.from = d.findSources(lp)
	if lp.Remedy != nil && !e.from.printedWhole() {
		e.from = valueSources{} // a value that is only printed next to a missing field did not cause it
	}
	if len(e.from.sources) > 0 || lp.Remote || !lp.traced.Rendered() || d.trials.exhausted() {
		return
	}
	remedies := slices.Concat(d.additionRemedies(lp), d.switchRemedies(lp))
	for _, r := range firstN(remedies, maxTrialsPerField) {
		o := d.trials.try(lp, renderer.Change{Values: r.values})
		if o.document == nil || !o.removesObjection(lp) || len(d.trials.newErrors(o)) > 0 {
			continue
		}
		s := newSource(lp.traced.Release(), r.key, nested)
		if r.onlyDisables {
			s.fit = transformed
		}
		e.from, e.hint = valueSources{sources: []source{s}, isCause: !r.onlyDisables}, r.hint
		return
	}
}

// removesObjection reports whether a problem from admission control is gone after a trial render. It compares neither
// paths, which shift when list items are removed, nor messages, which change when only some of the missing fields are
// added.
func (o outcome) removesObjection(lp *locatedProblem) bool {
	return !slices.ContainsFunc(o.problems, func(p judge.Problem) bool {
		return p.Document == o.document && p.Rule == lp.Rule && p.About == lp.About
	})
}

// readableKeys returns the keys of the values that the problem's template can read, parents first.
func (d *diagnosis) readableKeys(lp *locatedProblem) []*flow.Key {
	index, template := lp.traced.Release().Index, lp.traced.Template
	keys := []*flow.Key{d.mentions.Get(template, func() *flow.Key { return index.MentionsIn(template) })}
	for i := 0; i < len(keys); i++ {
		for _, name := range keys[i].Names() {
			keys = append(keys, keys[i].Child(name))
		}
	}
	return keys
}

// additionRemedies returns remedies that add the missing fields to a map in the values. It tries each map that the
// template prints whole, as with toYaml, and whose key resembles the incomplete field's name, such as
// containerSecurityContext for securityContext.
func (d *diagnosis) additionRemedies(lp *locatedProblem) (remedies []remedy) {
	if lp.Remedy == nil {
		return nil
	}
	values, name := lp.values(), strings.ToLower(lp.Remedy.Path.Field())
	for _, mention := range d.readableKeys(lp) {
		if mention.PrintedWhole() && strings.Contains(strings.ToLower(mention.Path().String()), name) {
			for _, key := range mention.Expand(values) {
				remedies = append(remedies, additionsAt(key, values, lp.Remedy.Fields)...)
			}
		}
	}
	return remedies
}

// additionsAt returns the remedies that add fields to the map at key.
func additionsAt(key renderer.Path, values, fields map[string]any) []remedy {
	current := key.At(values)
	if current != nil && !isMap(current) {
		return nil
	}
	filled := withValue(values, key, fieldpath.Merge(current, fields))
	hint := "add the missing fields to the value " + key.String()
	if fieldpath.As[any](current, "enabled") != false {
		return []remedy{{key: key, values: filled, hint: hint}}
	}
	toggle := key.Child("enabled") // many charts print the map only if this is true
	enable := "set " + toggle.String() + " to true"
	return []remedy{
		{key: toggle, values: withValue(values, toggle, true), hint: enable},
		{key: toggle, values: withValue(filled, toggle, true), hint: hint + ", and " + enable},
	}
}

// switchRemedies returns remedies that leave the faulty text out of the output. Each sets to false one true value
// that an enclosing condition tests. The innermost condition comes first.
func (d *diagnosis) switchRemedies(lp *locatedProblem) (remedies []remedy) {
	route, values := lp.traced.Route(lp.span.Start), lp.values()
	if len(route) == 0 {
		return nil
	}
	at := parse.Pos(route[0].Start)
	starts := map[string]parse.Pos{} // where the innermost condition on each key starts
	for _, mention := range d.readableKeys(lp) {
		for _, branch := range mention.Guards() {
			if at < branch.Pos || at >= endOf(branch.List) {
				continue
			}
			for _, key := range mention.Expand(values) {
				if key.At(values) == true && starts[key.String()] == 0 {
					hint := "set " + key.String() + " to false to leave this out"
					remedies = append(remedies, remedy{key, withValue(values, key, false), hint, true})
				}
				starts[key.String()] = max(starts[key.String()], branch.Pos)
			}
		}
	}
	slices.SortStableFunc(remedies, func(a, b remedy) int {
		return cmp.Compare(starts[b.key.String()], starts[a.key.String()])
	})
	return remedies
}

// endOf approximates where a list of template nodes ends. If the last node is an action, endOf returns
// the start of that action.
func endOf(list *parse.ListNode) parse.Pos {
	if list == nil || len(list.Nodes) == 0 {
		return 0
	}
	last := list.Nodes[len(list.Nodes)-1]
	if text, isText := last.(*parse.TextNode); isText {
		return text.Pos + parse.Pos(len(text.Text))
	} else if branch := gotemplate.Branch(last); branch != nil {
		return max(branch.Pos, endOf(branch.List), endOf(branch.ElseList))
	}
	return last.Position()
}
