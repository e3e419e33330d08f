package diagnose

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/inspect"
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
		return []*repair{{values: c.key.With(values, map[string]any{}).(map[string]any), hint: hint, intent: advise}}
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
		values: c.key.With(values, []any{fields}).(map[string]any), ours: true, intent: reshape, summary: "making it a list",
		hint: c.setting.Key.String() + " must be a list; start each item with -",
	}
	key := c.setting.Name
	if key.File == nil {
		r.hint = c.setting.Key.String() + " must be a list; give each item an index, as in " + c.setting.Key.Item(0).String()
		return r
	}
	// The dash takes the place of the indent, so no other line has to move.
	start := key.Line().Start
	lines := yamldoc.ContentLines(key.File.Text[start:])
	if len(lines) > 1 && lines[0].Opens() && !lines[0].IsItem() && lines[1].Indent >= lines[0].Indent+len("- ") {
		end := start + lines[1].Start + lines[1].Indent
		r.edit = renderer.Edit{Place: renderer.Place{File: key.File, Start: end - len("- "), End: end}, NewText: "- "}
	}
	return r
}

// blameShape is for a document that does not parse because one of the user's values has another
// shape than the template prints. The template is right then, and must not be edited.
func (d *diagnosis) blameShape(s *symptom, e *explanation) bool {
	release := s.traced.Release()
	// The parser may give up only on the line after the value.
	for _, line := range slices.Backward(append(renderedLines(s.traced.Text, s.span.Start), s.span)) {
		text := s.traced.Text[line.Start:line.End]
		line.Start += len(text) - len(strings.TrimLeft(text, " "))
		for _, input := range s.traced.Inputs(line) {
			value, _ := input.Key.Get(release.Values())
			c := source{key: input.Key, value: value, fit: identical, setting: release.Setting(input.Key)}
			if c.setting.Setter != renderer.User || input.IsName {
				continue
			}
			if r := d.findShape(s, c, line); r != nil {
				e.supply = supply{sources: []source{c}, decisive: true}
				e.adopt(s, r)
				return true
			}
		}
	}
	return false
}

// findShape returns the repair that gives a value the shape with which the document parses, or nil.
func (d *diagnosis) findShape(s *symptom, c source, line renderer.Span) *repair {
	r := otherShape(s, c, line)
	if r == nil || d.trials.exhausted() {
		return nil
	}
	if d.confirm(s, r) {
		return r
	}
	// The document parses but has other errors. That is evidence enough only if the shape is
	// known to be wrong: the chart's default has another, or a scalar stands on a line alone.
	standard, _ := inspect.Default(s.traced.Release(), c.key)
	_, isScalar := fieldpath.Text(c.value)
	if r.outcome.shows(s) || standard == nil && !isScalar {
		return nil
	}
	r.edit = renderer.Edit{}
	return r
}

// otherShape returns the shape that the template may expect of a value that it prints on a line, or nil.
func otherShape(s *symptom, c source, line renderer.Span) *repair {
	const amongKeys, amongItems = "among the keys of a map", "among the items of a list"
	values := s.traced.Release().Values()
	message := func(is, among string) string {
		return c.setting.Key.String() + " is " + is + ", and the template prints it " + among
	}
	advice := func(value any, message, hint string) *repair {
		return &repair{values: c.key.With(values, value).(map[string]any), message: message, hint: hint, intent: advise}
	}
	standard, _ := inspect.Default(s.traced.Release(), c.key)
	_, expectsList := standard.([]any)
	_, expectsMap := standard.(map[string]any)
	switch value := c.value.(type) {
	case nil:
	case map[string]any:
		if expectsList || standard == nil {
			r := listing(c, value, values)
			r.message = message("a map", amongItems)
			return r
		}
	case []any:
		if (expectsMap || standard == nil) && len(value) > 0 && len(fieldpath.As[map[string]any](value[0])) > 0 {
			return advice(value[0], message("a list", amongKeys), "write it as key: value lines, with no -")
		}
	default:
		if text := scalarText(value); strings.HasPrefix(text, " ") && strings.Contains(text, "\n") {
			margin := "\n" + text[:len(text)-len(strings.TrimLeft(text, " "))]
			flush := strings.ReplaceAll("\n"+text, margin, "\n")[1:]
			return advice(flush, message("an indented text", "with an indent of its own"), "start its lines at the margin")
		}
		above, alone := standsAlone(s.traced.Text, line, value)
		besideItem := above.IsItem() && above.Indent == line.Start-lineStart(s.traced.Text, line.Start)
		switch {
		case !alone:
		case expectsList || standard == nil && besideItem:
			return advice([]any{value}, message("a single value", amongItems), "write it as a list, with - before each item")
		case expectsMap || standard == nil:
			return advice(map[string]any{"key": value}, message("a single value", amongKeys), "write it as key: value lines")
		}
	}
	return nil
}

// standsAlone reports whether a line has nothing but a scalar, and the line above it waits for no value.
func standsAlone(text string, line renderer.Span, value any) (above yamldoc.Line, alone bool) {
	lines := yamldoc.ContentLines(text)
	at := lines.At(line.Start)
	if at < 1 || strings.Trim(lines[at].Text, `"' `) != scalarText(value) {
		return above, false
	}
	return lines[at-1], !lines[at-1].Opens()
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
	return []*repair{{values: changed.(map[string]any), hint: hint, intent: advise}}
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
		hint := "put the amounts under " + parent.Child("requests").String() + " or " + parent.Child("limits").String()
		return []*repair{{values: changed.(map[string]any), hint: hint, intent: advise}}
	}
	if s.Known != validate.AtAnotherPlace || c.value == nil || len(from) == 0 || !c.setting.Key.Within(from) {
		return nil
	}
	homes := homesNear(from, values)
	for _, home := range homes[:min(len(homes), mostHomes)] {
		repairs = append(repairs, &repair{
			values: home.Child(c.key.Field()).With(c.key.Without(values), c.value).(map[string]any),
			hint:   "set " + home.Child(c.key.Field()).String() + " instead", yields: c.value, mustArrive: true,
			intent: advise,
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
