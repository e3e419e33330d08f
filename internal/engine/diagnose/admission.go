package diagnose

import (
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

// A remedy is a change to the values that may end an objection of admission.
type remedy struct {
	key    renderer.Path
	values map[string]any
	hint   string
	// removes is set if it takes out a part of the object, which stays the template's to mend.
	removes bool
}

// explainObjection finds the value behind what admission has against a valid object. It
// offers no edit: only the author knows whether a workload can do with less.
func (d *diagnosis) explainObjection(s *symptom, e *explanation) {
	if e.supply = d.findSupply(s); s.Remedy != nil && !e.supply.printedWhole() {
		e.supply = supply{} // what is printed beside a missing field has no part in it
	}
	if len(e.supply.sources) > 0 || !s.traced.Rendered() || d.trials.exhausted() {
		return
	}
	release, remedies := s.traced.Release(), slices.Concat(d.additions(s), d.switches(s))
	for _, r := range remedies[:min(len(remedies), mostTrialsPerField)] {
		d.trials.charge(s)
		if o := d.trials.try(s, renderer.Change{Values: r.values}); o.document != nil && o.endsObjection(s) && len(d.trials.newErrors(o)) == 0 {
			value, _ := r.key.Get(release.Values())
			c := source{key: r.key, value: value, fit: nested, setting: release.Setting(r.key)}
			if r.removes {
				c.fit = transformed
			}
			e.supply, e.hint = supply{sources: []source{c}, decisive: !r.removes}, r.hint
			return
		}
	}
}

// endsObjection does not go by the path, which changes as items leave a list. A map that
// lacks fewer fields than before is still objected to, though in other words.
func (o outcome) endsObjection(s *symptom) bool {
	return !slices.ContainsFunc(o.problems, func(p judge.Problem) bool {
		return p.Document == o.document && p.Rule == s.Rule && p.About == s.About
	})
}

// keysOf returns, in order, the keys that the symptom's template can read.
func (d *diagnosis) keysOf(s *symptom) []*flow.Key {
	template := s.traced.Template
	if d.mentions[template] == nil {
		d.mentions[template] = s.traced.Release().Index.MentionsIn(template)
	}
	keys := []*flow.Key{d.mentions[template]}
	for i := 0; i < len(keys); i++ {
		for _, name := range keys[i].Names() {
			keys = append(keys, keys[i].Child(name))
		}
	}
	return keys
}

// additions put the missing fields under each key that is printed whole, and has the name of
// the map that lacks them, as containerSecurityContext does.
func (d *diagnosis) additions(s *symptom) (remedies []remedy) {
	if s.Remedy == nil {
		return nil
	}
	values, name := s.traced.Release().Values(), strings.ToLower(s.Remedy.Path.Field())
	for _, mention := range d.keysOf(s) {
		if mention.PrintedWhole() && strings.Contains(strings.ToLower(mention.Path().String()), name) {
			for _, key := range mention.Expand(values) {
				remedies = append(remedies, additionsAt(key, values, s.Remedy.Fields)...)
			}
		}
	}
	return remedies
}

func additionsAt(key renderer.Path, values, fields map[string]any) []remedy {
	current, _ := key.Get(values)
	if _, isMap := current.(map[string]any); !isMap && current != nil {
		return nil
	}
	filled, hint := key.With(values, fieldpath.Merge(current, fields)), "add that to the value "+key.String()
	if fieldpath.As[any](current, "enabled") != false {
		return []remedy{{key: key, values: filled.(map[string]any), hint: hint}}
	}
	toggle := key.Child("enabled") // without which many charts do not print the map
	return []remedy{
		{key: toggle, values: toggle.With(values, true).(map[string]any), hint: "set " + toggle.String() + " to true"},
		{key: toggle, values: toggle.With(filled, true).(map[string]any), hint: hint + ", and set its enabled to true"},
	}
}

// switches turn off each value that decides on a branch around the symptom, innermost first.
func (d *diagnosis) switches(s *symptom) (remedies []remedy) {
	route, values := s.traced.Route(s.span.Start), s.traced.Release().Values()
	if len(route) == 0 {
		return nil
	}
	starts := map[string]parse.Pos{}
	for _, mention := range d.keysOf(s) {
		for _, branch := range mention.Guards() {
			if at := parse.Pos(route[0].Start); at < branch.Pos || at >= endOf(branch.List) {
				continue
			}
			for _, key := range mention.Expand(values) {
				if value, _ := key.Get(values); value == true && starts[key.String()] == 0 {
					remedies = append(remedies, remedy{key, key.With(values, false).(map[string]any), "it is left out if " + key.String() + " is false", true})
				}
				starts[key.String()] = max(starts[key.String()], branch.Pos)
			}
		}
	}
	slices.SortStableFunc(remedies, func(a, b remedy) int { return int(starts[b.key.String()] - starts[a.key.String()]) })
	return remedies
}

// endOf returns an offset past the start of all that a list holds, and past all its text.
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
