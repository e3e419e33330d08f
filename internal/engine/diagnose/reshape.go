package diagnose

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// reshapings give a value the shape that its template expects. Most are only hints, as
// the edit would take several places.
func (d *diagnosis) reshapings(s *symptom, from supply) []*repair {
	if len(from.sources) == 0 || from.byNeighbour {
		return nil
	}
	c, values := from.sources[0], s.traced.Release().Values()
	fields, isMap := c.value.(map[string]any)
	switch {
	case c.isIndex:
		hint := c.setting.Key.String() + " is a list, and the template ranges over a map; write it as key: value lines"
		return []*repair{{values: c.key.With(values, map[string]any{}).(map[string]any), hint: hint}}
	case c.fit < nested:
		return nil
	case s.Rule == validate.WrongType && isMap:
		return append(escapingDots(c, values), listing(c, fields, values))
	case s.Rule == validate.UnknownField:
		return d.relocations(s, c, values)
	}
	return nil
}

// listing makes a map the one item of a list.
func listing(c source, fields, values map[string]any) *repair {
	r := &repair{
		values: c.key.With(values, []any{fields}).(map[string]any), ours: true, changes: 1,
		hint: c.setting.Key.String() + " must be a list; start each item with -",
	}
	key := c.setting.Name
	if key.File == nil {
		r.hint = c.setting.Key.String() + " must be a list; give each item an index, as in " + c.setting.Key.Item(0).String()
		return r
	}
	// The dash takes the place of the indent, so no other line has to move.
	start := key.Line().Start
	lines := yamldoc.Outline(key.File.Text[start:])
	if len(lines) > 1 && lines[0].Opens() && !lines[0].IsItem() && lines[1].Indent >= lines[0].Indent+len("- ") {
		end := start + lines[1].Start + lines[1].Indent
		r.edit = renderer.Edit{Place: renderer.Place{File: key.File, Start: end - len("- "), End: end}, NewText: "- "}
	}
	return r
}

// blameShape is for a document that does not parse because the user gave a map where the
// chart's default is a list, or a list where it is a map.
func (d *diagnosis) blameShape(s *symptom, e *explanation) bool {
	release := s.traced.Release()
	for _, input := range s.traced.Inputs(s.span) {
		value, _ := input.Key.Get(release.Values())
		standard, _ := release.Default(input.Key)
		c := source{key: input.Key, value: value, fit: identical, setting: release.Setting(input.Key)}
		fields, isMap := value.(map[string]any)
		items, isList := value.([]any)
		var r *repair
		switch standard.(type) {
		case []any:
			if isMap {
				r = listing(c, fields, release.Values())
				r.message = c.setting.Key.String() + " is a map, and the template prints it among the items of a list"
			}
		case map[string]any:
			if isList && len(items) > 0 && len(fieldpath.As[map[string]any](items[0])) > 0 {
				r = &repair{values: c.key.With(release.Values(), items[0]).(map[string]any), hint: "write it as key: value lines, with no -"}
				r.message = c.setting.Key.String() + " is a list, and the template prints it among the keys of a map"
			}
		}
		if r == nil || c.setting.Setter != renderer.User || d.trials.exhausted() {
			continue
		}
		works := d.confirm(s, r)
		if r.outcome.shows(s) {
			continue
		}
		if !works || r.edit.File != nil && !d.trials.changesOnlyItsKey(r) {
			r.edit = renderer.Edit{} // the shape is at fault, and more than that
		}
		e.supply = supply{sources: []source{c}, decisive: true}
		e.adopt(s, r)
		return true
	}
	return false
}

// escapingDots joins again a key that --set has split at its dots.
func escapingDots(c source, values map[string]any) []*repair {
	if c.setting.Flag == "" || c.key[len(c.key)-1].InList {
		return nil
	}
	changed, example := c.key.Without(values), ""
	for inner, leaf := range fieldpath.Walk(c.value) {
		if _, isScalar := fieldpath.Text(leaf); isScalar {
			parts := []string{c.key.Field()}
			for _, step := range inner {
				parts = append(parts, step.Key)
			}
			changed, example = c.key.Parent().Child(strings.Join(parts, ".")).With(changed, leaf), strings.Join(parts, `\.`)
		}
	}
	hint := c.setting.Flag + " splits a key at each dot; write '" + c.setting.Key.Parent().String() + "." + example + "=…'"
	return []*repair{{values: changed.(map[string]any), hint: hint}}
}

// mostHomes bounds the maps of the values that are tried as the home of a misplaced key.
const mostHomes = 6

// relocations move a key to the map of the values that is printed where the field belongs.
func (d *diagnosis) relocations(s *symptom, c source, values map[string]any) (repairs []*repair) {
	from := c.key.Parent()
	if s.Path.Parent().Field() == "resources" && slices.Contains([]string{"cpu", "memory"}, c.key.Field()) {
		var changed any = values
		for _, p := range d.trials.problems[s.Document] {
			if amount, found := from.Child(p.Path.Field()).Get(values); found && p.Rule == s.Rule && slices.Equal(p.Path.Parent(), s.Path.Parent()) {
				changed = from.Child(p.Path.Field()).Without(changed)
				changed = from.Child("limits", p.Path.Field()).With(from.Child("requests", p.Path.Field()).With(changed, amount), amount)
			}
		}
		parent := c.setting.Key.Parent()
		return []*repair{{values: changed.(map[string]any), hint: "put the amounts under " + parent.Child("requests").String() + " or " + parent.Child("limits").String()}}
	}
	if s.Known != validate.AtAnotherPlace || c.value == nil || len(from) == 0 || !c.setting.Key.Within(from) {
		return nil
	}
	homes := homesNear(from, values)
	for _, home := range homes[:min(len(homes), mostHomes)] {
		repairs = append(repairs, &repair{
			values: home.Child(c.key.Field()).With(c.key.Without(values), c.value).(map[string]any),
			hint:   "set " + home.Child(c.key.Field()).String() + " instead", yields: c.value, mustArrive: true,
		})
	}
	return repairs
}

// homesNear returns the maps in and beside a map and its parent, those first whose names end
// like its own, as podSecurityContext and securityContext do.
func homesNear(from renderer.Path, values map[string]any) (homes []renderer.Path) {
	for _, parent := range slices.CompactFunc([]renderer.Path{from, from.Parent(), from.Parent().Parent()}, slices.Equal) {
		value, _ := parent.Get(values)
		fields := fieldpath.As[map[string]any](value)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if _, isMap := fields[name].(map[string]any); isMap && !slices.Equal(parent.Child(name), from) {
				homes = append(homes, parent.Child(name))
			}
		}
	}
	own := strings.ToLower(from.Field())
	likeness := func(home renderer.Path) (length int) {
		name := strings.ToLower(home.Field())
		for length < min(len(name), len(own)) && name[len(name)-1-length] == own[len(own)-1-length] {
			length++
		}
		return length
	}
	slices.SortStableFunc(homes, func(a, b renderer.Path) int { return likeness(b) - likeness(a) })
	return homes
}
