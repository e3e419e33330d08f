package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A layout proposes edits for a document whose lines may be misplaced.
type layout struct {
	*symptom
	lines yamldoc.Lines
	// siblings are all the problems of the same document.
	siblings []judge.Problem
}

// layouts returns the few edits near a symptom that change how lines are broken, indented
// or quoted, likeliest first. The parser often gives up lines after the mistake.
func layouts(s *symptom, siblings []judge.Problem) []*repair {
	l := layout{s, yamldoc.ContentLines(s.traced.Text), siblings}
	at := l.lines.At(s.span.Start)
	if at < 0 || strings.Contains(l.lines[at].Text, "\r") { // to the parser, that is several lines
		return nil
	}
	suspects := l.suspects(at)
	var near, far []*repair
	for _, offset := range append(l.seams(at), l.joints(suspects)...) {
		near = append(near, l.untrimmings(offset)...)
	}
	for _, i := range suspects {
		for _, shift := range l.shifts(i) {
			if shift.usual {
				near = append(near, shift.repair)
			} else {
				far = append(far, shift.repair)
			}
		}
		near = append(near, l.punctuations(i)...)
		if i == at && s.Document.Broken() {
			near = append(near, l.quotings(at)...)
		}
	}
	seen := map[renderer.Edit]bool{}
	return slices.DeleteFunc(append(near, far...), func(r *repair) bool {
		repeated := seen[r.edit] || r.edit.NewText == r.edit.Text()
		seen[r.edit] = true
		r.intent = relayout
		return repeated
	})
}

// suspects are the line of the symptom, its neighbours, and those that open the blocks
// which end there.
func (l layout) suspects(at int) []int {
	var suspects []int
	if l.Rule == validate.MissingField {
		for i, line := range l.lines {
			if key, _ := line.Pair(); key == l.Path.Field() {
				suspects = append(suspects, i)
			}
		}
		slices.SortStableFunc(suspects, func(a, b int) int { return abs(a-at) - abs(b-at) })
		return append(suspects[:min(len(suspects), 3)], at, min(at+1, len(l.lines)-1))
	}
	suspects = []int{at, at - 1}
	for above := max(at-1, 0); above >= 0 && len(suspects) < 12; above = l.lines.Parent(above) {
		suspects = append(suspects, l.lines.Parent(above)+1, above)
		if l.lines[above].Indent < l.lines[at].Indent {
			break
		}
	}
	suspects = append(suspects, at+1, at-2)
	return slices.DeleteFunc(suspects, func(i int) bool { return i < 0 || i >= len(l.lines) })
}

// seams are the offsets at which a trim marker may have taken away a line break or an indent.
func (l layout) seams(at int) []int {
	var offsets []int
	for _, line := range l.lines[max(at-1, 0) : at+1] {
		offsets = append(offsets, line.Start+len(line.Text)-1, line.Start+line.Indent)
	}
	slices.Reverse(offsets)
	if l.Rule == validate.MissingField { // it may have been pulled into a comment
		text, key := l.traced.Text, l.Path.Field()+":"
		for from := 0; len(offsets) < 8 && strings.Contains(text[from:], key); from += len(key) {
			if from += strings.Index(text[from:], key); strings.Trim(text[lineStart(text, from):from], " -") != "" {
				offsets = append(offsets, from)
			}
		}
	}
	return offsets
}

// joints are the ends of those lines that start in one line of a template, and end in another.
func (l layout) joints(lines []int) (offsets []int) {
	for _, i := range lines {
		end := l.lines[i].Start + len(l.lines[i].Text) - 1
		first, last := l.traced.Route(l.lines[i].Start+l.lines[i].Indent), l.traced.Route(end)
		if len(first) > 0 && len(last) > 0 && first[len(first)-1].Line() != last[len(last)-1].Line() && !last[len(last)-1].Action {
			offsets = append(offsets, end)
		}
	}
	return offsets
}

var unspacedKey = regexp.MustCompile(`^[a-zA-Z]+:[^\s\pZ/]`)

// punctuations add the space after a key, or the dash before an item.
func (l layout) punctuations(i int) (repairs []*repair) {
	line := l.lines[i]
	route := l.traced.Route(line.Start + line.KeyColumn)
	if len(route) == 0 || route[len(route)-1].Action {
		return nil
	}
	hop := route[len(route)-1]
	origin := renderer.Origin{Place: renderer.Place{File: hop.File, Start: hop.Start, End: max(hop.Line().End, hop.Start)}, Callers: hop.Callers}
	edit := func(start, end int, text, hint string) {
		place := renderer.Place{File: hop.File, Start: start, End: end}
		repairs = append(repairs, &repair{edit: renderer.Edit{Place: place, NewText: text}, origin: origin, hint: hint})
	}
	if key := unspacedKey.FindString(origin.Text()); key != "" {
		colon := hop.Start + strings.Index(key, ":")
		edit(colon, colon+1, ": ", "a key needs a space after its colon")
	}
	startsBlock := i > 0 && l.lines[i-1].Opens() && !l.lines[i-1].OpensText()
	if !line.IsItem() && startsLine(hop.Place) && strings.HasSuffix(leadOf(hop.Place).Text(), "  ") && (startsBlock || l.Rule == rule.DuplicateKey) {
		edit(hop.Start-len("- "), hop.Start, "- ", "this line starts an item of a list, and lacks its -")
	}
	return repairs
}

// quotings protect a value that YAML takes for syntax, such as * or a: b.
func (l layout) quotings(at int) []*repair {
	const why = "YAML takes a part of the value for its own syntax"
	var repairs []*repair
	for _, line := range slices.Backward(l.lines[max(at-1, 0) : at+1]) {
		content := line.Text[line.KeyColumn:]
		_, value, isPair := strings.Cut(content, ": ")
		if !isPair && line.IsItem() {
			value = content
		}
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		span := renderer.Span{Start: line.Start + len(line.Text) - len(value), End: line.Start + len(line.Text)}
		for _, r := range quotings(l.traced, span, why) {
			r.origin = l.traced.Origin(span)
			repairs = append(repairs, r)
		}
	}
	return repairs
}

// irregularities counts the lines that are not indented as people mostly do: a block by
// two, a list by two or none.
func irregularities(text string) (count int) {
	lines := yamldoc.ContentLines(text)
	for i := 1; i < len(lines); i++ {
		above, first := lines[i-1], lines[i]
		if step := first.Indent - above.KeyColumn; step > 0 && (step != 2 || !above.Opens()) {
			count++
		}
		if above.OpensText() && first.Indent > above.Indent { // text is indented as it likes
			for i+1 < len(lines) && lines[i+1].Indent >= first.Indent {
				i++
			}
		}
	}
	return count
}

func abs(n int) int { return max(n, -n) }
