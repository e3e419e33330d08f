package diagnose

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// shapeRepairs gives a value the structure that its template expects. Most of these repairs are only hints,
// because they would need edits in several places.
func (d *diagnosis) shapeRepairs(lp *locatedProblem, from valueSources) []*repair {
	if len(from.sources) == 0 || from.byNeighbour {
		return nil
	}
	c, values := from.sources[0], lp.traced.Release().Values()
	fields, isMap := c.value.(map[string]any)
	switch {
	case c.isIndex:
		hint := c.setting.Key.String() + " is a list, and the template ranges over a map; write it as key: value lines"
		return []*repair{{values: withValue(values, c.key, map[string]any{}), hint: hint, intent: advise}}
	case c.fit < nested:
		return nil
	case lp.Rule == validate.WrongType && isMap:
		return append(dottedKeyRepairs(c, values), listRepair(c, fields, values))
	case lp.Rule == validate.UnknownField:
		return d.moveKeyRepairs(lp, c, values)
	}
	return nil
}

// missingKeyRepairs adds the key that a template has left out above a map that it prints. For example, it adds
// "resources:" above toYaml .Values.resources. The key is named after the value.
func missingKeyRepairs(lp *locatedProblem, e *explanation) []*repair {
	c, action := e.from.first(), e.origin.Place
	isMisplaced := lp.Rule == validate.UnknownField && lp.Exists == validate.AtAnotherPlace
	if !isMisplaced || c.fit < nested || action.File == nil {
		return nil
	}
	name, indent := c.key.Parent().Field(), nindentCall.FindStringSubmatch(action.Text())
	isAlone := strings.TrimSpace(action.Line().Text()) == action.Text()
	if !isAlone || indent == nil || name == "" || name == lp.Path.Parent().Field() {
		return nil
	}
	width, _ := strconv.Atoi(indent[1]) // the pattern allows only a few digits
	margin := strings.Repeat(" ", width)
	deeper := strings.Replace(action.Text(), indent[0], fmt.Sprint("nindent ", width+2), 1)
	hint := fmt.Sprintf("the template prints %s without its key; add %s: above it, and indent it further",
		c.setting.Key.Parent(), name)
	edit := editIn(action.File, action.Line().Start, action.End, margin+name+":\n"+margin+"  "+deeper)
	return []*repair{{edit: edit, hint: hint, yields: c.value, mustArrive: true, intent: advise}}
}

var nindentCall = regexp.MustCompile(`nindent +(\d{1,3})\b`)

// listRepair turns a map into a list with that map as its only item.
func listRepair(c source, fields, values map[string]any) *repair {
	r := &repair{
		values: withValue(values, c.key, []any{fields}), suggested: true, intent: reshape, summary: "making it a list",
		hint: c.setting.Key.String() + " must be a list; start each item with -",
	}
	key := c.setting.Name
	if key.File == nil {
		r.hint = fmt.Sprintf("%s must be a list; give each item an index, as in %[1]s[0]", c.setting.Key)
		return r
	}
	// The dash replaces two spaces of indentation, so no other line has to move.
	start := key.Line().Start
	lines := yamldoc.ContentLines(key.File.Text[start:])
	if len(lines) > 1 && lines[0].Opens() && !lines[0].IsItem() && lines[1].Indent >= lines[0].Indent+len("- ") {
		end := start + lines[1].Start + lines[1].Indent
		r.edit = editIn(key.File, end-len("- "), end, "- ")
	}
	return r
}

// blameShape reports whether a document fails to parse because one of the user's values has a different structure
// than the template expects. If so, it blames that value in e, and the template is not edited.
func (d *diagnosis) blameShape(lp *locatedProblem, e *explanation) bool {
	release := lp.traced.Release()
	// The parser may fail only on the line after the value.
	for _, line := range slices.Backward(append(renderedLines(lp.traced.Text, lp.span.Start), lp.span)) {
		text := lp.traced.Text[line.Start:line.End]
		line.Start += len(text) - len(strings.TrimLeft(text, " "))
		for _, input := range lp.traced.Inputs(line) {
			c := newSource(release, input.Key, identical)
			if c.setting.Setter != renderer.User || input.IsName {
				continue
			}
			if r := d.findShape(lp, c, line); r != nil {
				e.from = valueSources{sources: []source{c}, decisive: true}
				e.adopt(lp, r)
				return true
			}
		}
	}
	return false
}

// findShape returns a repair that changes the structure of a value so that the document parses, or nil.
func (d *diagnosis) findShape(lp *locatedProblem, c source, line renderer.Span) *repair {
	r := otherShape(lp, c, line)
	if r == nil || d.trials.exhausted() {
		return nil
	}
	if d.confirm(lp, r) {
		return r
	}
	// If the document parses now but has other errors, accept the repair only if the structure is known to be wrong:
	// the chart's default has another structure, or a scalar is alone on its line.
	defaultValue, _ := inspect.Default(lp.traced.Release(), c.key)
	if r.outcome.shows(lp) || defaultValue == nil && !fieldpath.IsScalar(c.value) {
		return nil
	}
	r.edit = renderer.Edit{}
	return r
}

// otherShape guesses the structure that the template expects of the value printed on line. It returns a repair
// that gives the value that structure, or nil.
func otherShape(lp *locatedProblem, c source, line renderer.Span) *repair {
	const amongKeys, amongItems = "among the keys of a map", "among the items of a list"
	values := lp.traced.Release().Values()
	message := func(is, among string) string {
		return c.setting.Key.String() + " is " + is + ", and the template prints it " + among
	}
	advice := func(value any, message, hint string) *repair {
		return &repair{values: withValue(values, c.key, value), message: message, hint: hint, intent: advise}
	}
	defaultValue, _ := inspect.Default(lp.traced.Release(), c.key)
	_, expectsList := defaultValue.([]any)
	_, expectsMap := defaultValue.(map[string]any)
	switch value := c.value.(type) {
	case nil:
	case map[string]any:
		if expectsList || defaultValue == nil {
			r := listRepair(c, value, values)
			r.message = message("a map", amongItems)
			return r
		}
	case []any:
		if (expectsMap || defaultValue == nil) && len(value) > 0 && len(fieldpath.As[map[string]any](value[0])) > 0 {
			return advice(value[0], message("a list", amongKeys), "write it as key: value lines, with no -")
		}
	default:
		if text := fieldpath.String(value); strings.HasPrefix(text, " ") && strings.Contains(text, "\n") {
			margin := "\n" + text[:len(text)-len(strings.TrimLeft(text, " "))]
			flush := strings.ReplaceAll("\n"+text, margin, "\n")[1:]
			return advice(flush, message("an indented text", "with an indent of its own"), "unindent its lines")
		}
		above, alone := standsAlone(lp.traced.Text, line, value)
		besideItem := above.IsItem() && above.Indent == line.Start-lineStart(lp.traced.Text, line.Start)
		switch {
		case !alone:
		case expectsList || defaultValue == nil && besideItem:
			hint := "write it as a list, with - before each item"
			return advice([]any{value}, message("a single value", amongItems), hint)
		case expectsMap || defaultValue == nil:
			hint := "write it as key: value lines"
			return advice(map[string]any{"key": value}, message("a single value", amongKeys), hint)
		}
	}
	return nil
}

// standsAlone reports whether line holds only the scalar value, and the line above does not expect a value.
func standsAlone(text string, line renderer.Span, value any) (above yamldoc.Line, alone bool) {
	lines := yamldoc.ContentLines(text)
	at := lines.At(line.Start)
	if at < 1 || strings.Trim(lines[at].Text, `"' `) != fieldpath.String(value) {
		return above, false
	}
	return lines[at-1], !lines[at-1].Opens()
}

// dottedKeyRepairs rejoins a key, such as an annotation's name, that --set has split at its dots.
func dottedKeyRepairs(c source, values map[string]any) []*repair {
	if c.setting.Flag == "" || c.key[len(c.key)-1].InList {
		return nil
	}
	changed, example := c.key.Without(values), ""
	for inner, leaf := range fieldpath.Walk(c.value) {
		if fieldpath.IsScalar(leaf) {
			parts := []string{c.key.Field()}
			for _, step := range inner {
				parts = append(parts, step.Key)
			}
			changed = c.key.Parent().Child(strings.Join(parts, ".")).With(changed, leaf)
			example = strings.Join(parts, `\.`)
		}
	}
	hint := fmt.Sprintf("%s splits a key at each dot; write '%s.%s=…'", c.setting.Flag, c.setting.Key.Parent(), example)
	return []*repair{{values: changed.(map[string]any), hint: hint, intent: advise}}
}

// maxTargets limits how many maps are tried as the right place for a misplaced key.
const maxTargets = 6

// moveKeyRepairs moves a key to another map of the values, one that is printed where the field belongs.
func (d *diagnosis) moveKeyRepairs(lp *locatedProblem, c source, values map[string]any) (repairs []*repair) {
	from := c.key.Parent()
	if lp.Path.Parent().Field() == "resources" && slices.Contains([]string{"cpu", "memory"}, c.key.Field()) {
		var changed any = values
		for _, p := range d.trials.problems[lp.Document] {
			name := p.Path.Field()
			amount, found := from.Child(name).Get(values)
			if found && p.Rule == lp.Rule && slices.Equal(p.Path.Parent(), lp.Path.Parent()) {
				changed = from.Child("requests", name).With(from.Child(name).Without(changed), amount)
				changed = from.Child("limits", name).With(changed, amount)
			}
		}
		parent := c.setting.Key.Parent()
		hint := "put the amounts under " + parent.Child("requests").String() + " or " + parent.Child("limits").String()
		return []*repair{{values: changed.(map[string]any), hint: hint, intent: advise}}
	}
	if lp.Exists != validate.AtAnotherPlace || c.value == nil || len(from) == 0 || !c.setting.Key.Within(from) {
		return nil
	}
	targets := nearbyMaps(from, values)
	for _, target := range targets[:min(len(targets), maxTargets)] {
		repairs = append(repairs, &repair{
			values: target.Child(c.key.Field()).With(c.key.Without(values), c.value).(map[string]any),
			hint:   "set " + target.Child(c.key.Field()).String() + " instead", yields: c.value, mustArrive: true,
			intent: advise,
		})
	}
	return repairs
}

// nearbyMaps returns the maps that are children of from, of its parent or of its grandparent. Those whose names
// end like from's come first, such as podSecurityContext for securityContext.
func nearbyMaps(from renderer.Path, values map[string]any) (targets []renderer.Path) {
	parents := []renderer.Path{from, from.Parent(), from.Parent().Parent()}
	for _, parent := range slices.CompactFunc(parents, slices.Equal) {
		fields := fieldpath.As[map[string]any](parent.At(values))
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if _, isMap := fields[name].(map[string]any); isMap && !slices.Equal(parent.Child(name), from) {
				targets = append(targets, parent.Child(name))
			}
		}
	}
	own := strings.ToLower(from.Field())
	likeness := func(target renderer.Path) (length int) {
		name := strings.ToLower(target.Field())
		for length < min(len(name), len(own)) && name[len(name)-1-length] == own[len(own)-1-length] {
			length++
		}
		return length
	}
	slices.SortStableFunc(targets, func(a, b renderer.Path) int { return likeness(b) - likeness(a) })
	return targets
}
