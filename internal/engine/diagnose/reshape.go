package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// shapeRepairs gives a value the structure that its template expects. Most of these repairs are only hints,
// because they would need edits in several places.
func (d *diagnosis) shapeRepairs(lp *locatedProblem, from valueSources) []*repair {
	switch s := from.first(); {
	case from.byNeighbour:
	case s.isIndex:
		hint := s.setting.Key.String() + " is a list, and the template ranges over a map; write it as key: value lines"
		return []*repair{advice(lp.valuesWith(s.key, map[string]any{}), hint)}
	case s.fit >= nested && lp.Rule == validate.WrongType && isMap(s.value):
		return append(dottedKeyRepairs(lp, s), listRepair(lp, s))
	case s.fit >= nested && lp.Rule == validate.UnknownField:
		return d.moveKeyRepairs(lp, s)
	}
	return nil
}

// missingKeyRepairs adds the key that a template has left out above a map that it prints. For example, it adds
// "resources:" above toYaml .Values.resources. The key is named after the value.
func missingKeyRepairs(lp *locatedProblem, e *explanation) []*repair {
	s, action := e.from.first(), e.origin.Place
	isMisplaced := lp.Rule == validate.UnknownField && lp.Exists == validate.AtAnotherPlace
	if !isMisplaced || s.fit < nested || action.File == nil {
		return nil
	}
	name, indent := s.key.Parent().Field(), nindentCall.FindStringSubmatch(action.Text())
	isAlone := strings.TrimSpace(action.Line().Text()) == action.Text()
	if !isAlone || indent == nil || name == "" || name == lp.Path.Parent().Field() {
		return nil
	}
	width, _ := strconv.Atoi(indent[1]) // the pattern allows only a few digits
	margin := strings.Repeat(" ", width)
	deeper := strings.Replace(action.Text(), indent[0], fmt.Sprint("nindent ", width+2), 1)
	hint := fmt.Sprintf("the template prints %s without its key; add %s: above it, and indent it further",
		s.setting.Key.Parent(), name)
	edit := editIn(action.File, action.Line().Start, action.End, margin+name+":\n"+margin+"  "+deeper)
	return []*repair{{edit: edit, hint: hint, wantValue: s.value, wantSameField: true, intent: advise}}
}

var nindentCall = regexp.MustCompile(`nindent +(\d{1,3})\b`)

// listRepair turns a map into a list with that map as its only item.
func listRepair(lp *locatedProblem, s source) *repair {
	r := &repair{
		values: lp.valuesWith(s.key, []any{s.value}), hasNoUserText: true, intent: reshape,
		summary: "making it a list", hint: s.setting.Key.String() + " must be a list; start each item with -",
	}
	key := s.setting.Name
	if key.File == nil {
		r.hint = fmt.Sprintf("%s must be a list; give each item an index, as in %[1]s[0]", s.setting.Key)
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
		line.Start += indentOf(lp.traced.Text[line.Start:line.End])
		for _, input := range lp.traced.Inputs(line) {
			s := newSource(release, input.Key, identical)
			if s.setting.Setter != renderer.User || input.IsName {
				continue
			}
			if r := d.findShape(lp, s, line); r != nil {
				e.from = valueSources{sources: []source{s}, isCause: true}
				e.setRepair(lp, r)
				return true
			}
		}
	}
	return false
}

// findShape returns a repair that changes the structure of a value so that the document parses, or nil.
func (d *diagnosis) findShape(lp *locatedProblem, s source, line renderer.Span) *repair {
	r := otherShape(lp, s, line)
	if r == nil || d.trials.exhausted() {
		return nil
	}
	if d.confirm(lp, r) {
		return r
	}
	// If the document parses now but has other errors, accept the repair only if the structure is known to be wrong:
	// the chart's default has another structure, or a scalar is alone on its line.
	if r.outcome.stillHas(lp) || lp.defaultOf(s.key) == nil && !fieldpath.IsScalar(s.value) {
		return nil
	}
	r.edit = textfile.Edit{}
	return r
}

// otherShape guesses the structure that the template expects of the value printed on line. It returns a repair
// that gives the value that structure, or nil.
func otherShape(lp *locatedProblem, s source, line renderer.Span) *repair {
	const amongKeys, amongItems = "among the keys of a map", "among the items of a list"
	explained := func(r *repair, is, how string) *repair {
		r.message = s.setting.Key.String() + " is " + is + ", and the template prints it " + how
		return r
	}
	setTo := func(value any, hint string) *repair { return advice(lp.valuesWith(s.key, value), hint) }
	usual := lp.defaultOf(s.key)
	list, _ := s.value.([]any)
	text, isScalar := fieldpath.Text(s.value)
	above, alone := standsAlone(lp.traced.Text, line, text)
	besideItem := above.IsItem() && above.Indent == line.Start-lineStart(lp.traced.Text, line.Start)
	switch {
	case isMap(s.value) && (isList(usual) || usual == nil):
		return explained(listRepair(lp, s), "a map", amongItems)
	case len(list) > 0 && len(fieldpath.As[map[string]any](list[0])) > 0 && (isMap(usual) || usual == nil):
		return explained(setTo(list[0], "write it as key: value lines, with no -"), "a list", amongKeys)
	case indentOf(text) > 0 && strings.Contains(text, "\n"):
		unindented := strings.ReplaceAll("\n"+text, "\n"+text[:indentOf(text)], "\n")[1:]
		return explained(setTo(unindented, "unindent its lines"), "already indented", "with more indentation")
	case !isScalar || !alone:
	case isList(usual) || usual == nil && besideItem:
		r := setTo([]any{s.value}, "write it as a list, with - before each item")
		return explained(r, "a single value", amongItems)
	case isMap(usual) || usual == nil:
		r := setTo(map[string]any{"key": s.value}, "write it as key: value lines")
		return explained(r, "a single value", amongKeys)
	}
	return nil
}

// standsAlone reports whether line holds nothing but the scalar value, and the line above is not a key that waits for
// a value. It also returns the line above.
func standsAlone(text string, line renderer.Span, value string) (above yamldoc.Line, alone bool) {
	lines := yamldoc.ContentLines(text)
	at := lines.At(line.Start)
	if at < 1 || strings.Trim(lines[at].Text, `"' `) != value {
		return above, false
	}
	return lines[at-1], !lines[at-1].Opens()
}

// dottedKeyRepairs rejoins a key, such as an annotation's name, that --set has split at its dots.
func dottedKeyRepairs(lp *locatedProblem, s source) []*repair {
	if s.setting.Flag == "" || s.key[len(s.key)-1].InList {
		return nil
	}
	changed, example := withoutKey(lp.values(), s.key), ""
	for inner, leaf := range fieldpath.Walk(s.value) {
		if fieldpath.IsScalar(leaf) {
			parts := []string{s.key.Field()}
			for _, step := range inner {
				parts = append(parts, step.Key)
			}
			changed = withValue(changed, s.key.Parent().Child(strings.Join(parts, ".")), leaf)
			example = strings.Join(parts, `\.`)
		}
	}
	hint := fmt.Sprintf("%s splits a key at each dot; write '%s.%s=…'", s.setting.Flag, s.setting.Key.Parent(), example)
	return []*repair{advice(changed, hint)}
}

// maxTargets limits how many maps are tried as the right place for a misplaced key.
const maxTargets = 6

// moveKeyRepairs moves a key to another map of the values, one that is printed where the field belongs.
func (d *diagnosis) moveKeyRepairs(lp *locatedProblem, s source) (repairs []*repair) {
	from, values := s.key.Parent(), lp.values()
	if lp.Path.Parent().Field() == "resources" && slices.Contains([]string{"cpu", "memory"}, s.key.Field()) {
		return []*repair{d.flatResourcesRepair(lp, s)}
	}
	if lp.Exists != validate.AtAnotherPlace || s.value == nil || len(from) == 0 || !s.setting.Key.Within(from) {
		return nil
	}
	for _, target := range firstN(nearbyMaps(from, values), maxTargets) {
		key := target.Child(s.key.Field())
		r := advice(withValue(withoutKey(values, s.key), key, s.value), "set "+key.String()+" instead")
		r.wantValue, r.wantSameField = s.value, true
		repairs = append(repairs, r)
	}
	return repairs
}

// flatResourcesRepair moves the amounts that are written directly under resources to its requests and limits.
func (d *diagnosis) flatResourcesRepair(lp *locatedProblem, s source) *repair {
	from, changed := s.key.Parent(), lp.values()
	for _, p := range d.trials.problems[lp.Document] {
		name := p.Path.Field()
		amount, found := from.Child(name).Get(lp.values())
		if found && p.Rule == lp.Rule && slices.Equal(p.Path.Parent(), lp.Path.Parent()) {
			changed = withValue(withoutKey(changed, from.Child(name)), from.Child("requests", name), amount)
			changed = withValue(changed, from.Child("limits", name), amount)
		}
	}
	parent := s.setting.Key.Parent()
	hint := fmt.Sprintf("put the amounts under %s or %s", parent.Child("requests"), parent.Child("limits"))
	return advice(changed, hint)
}

// nearbyMaps returns the maps that are children of from, of its parent or of its grandparent. Those whose names
// end like from's come first, such as podSecurityContext for securityContext.
func nearbyMaps(from renderer.Path, values map[string]any) (targets []renderer.Path) {
	parents := []renderer.Path{from, from.Parent(), from.Parent().Parent()}
	for _, parent := range slices.CompactFunc(parents, slices.Equal) {
		for step, value := range fieldpath.Children(parent.At(values)) {
			if target := parent.Child(step.Key); !step.InList && isMap(value) && !slices.Equal(target, from) {
				targets = append(targets, target)
			}
		}
	}
	likeness := func(target renderer.Path) int {
		return commonSuffixLength(strings.ToLower(target.Field()), strings.ToLower(from.Field()))
	}
	slices.SortStableFunc(targets, func(a, b renderer.Path) int { return likeness(b) - likeness(a) })
	return targets
}
