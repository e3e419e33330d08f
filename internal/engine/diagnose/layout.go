package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A layout proposes repairs for a document whose lines may be wrongly broken or indented.
type layout struct {
	*locatedProblem
	lines yamldoc.Lines
	// siblings holds all problems of the same document.
	siblings []judge.Problem
}

// layoutRepairs returns edits to the line breaks, indentation and quoting near a problem, likeliest first. It also
// looks at earlier lines, because the YAML parser often fails some lines after the mistake.
func layoutRepairs(lp *locatedProblem, siblings []judge.Problem) []*repair {
	l := layout{lp, yamldoc.ContentLines(lp.traced.Text), siblings}
	at := l.lines.At(lp.span.Start)
	if at < 0 || strings.Contains(l.lines[at].Text, "\r") { // the parser reads a lone \r as a line break
		return nil
	}
	suspects := l.suspects(at)
	var repairs []*repair
	for _, offset := range append(l.trimPoints(at), l.joinedLineEnds(suspects)...) {
		repairs = append(repairs, l.trimRepairs(offset)...)
	}
	for _, i := range suspects {
		repairs = append(repairs, l.indentRepairs(i)...)
		repairs = append(repairs, l.punctuationRepairs(i)...)
		if i == at && lp.Document.Broken() {
			repairs = append(repairs, l.quoteRepairs(at)...)
		}
	}
	repairs = moveToEnd(repairs, func(r *repair) bool { return r.unlikely })
	seen := map[textfile.Edit]bool{}
	return slices.DeleteFunc(repairs, func(r *repair) bool {
		repeated := seen[r.edit] || r.edit.NewText == r.edit.Text()
		seen[r.edit] = true
		r.intent = relayout
		return repeated
	})
}

// suspects returns the indexes of the lines that may hold the mistake: the problem's line, whose index is at, its
// neighbours, and the first lines of the blocks that end there.
func (l layout) suspects(at int) []int {
	var suspects []int
	if l.Rule == validate.MissingField {
		for i, line := range l.lines {
			if key, _ := line.Pair(); key == l.Path.Field() {
				suspects = append(suspects, i)
			}
		}
		slices.SortStableFunc(suspects, func(a, b int) int { return abs(a-at) - abs(b-at) })
		return append(firstN(suspects, 3), at, min(at+1, len(l.lines)-1))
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

// trimPoints returns the offsets at which {{- or -}} may have removed a line break or an indent.
func (l layout) trimPoints(at int) []int {
	var offsets []int
	for _, line := range l.lines[max(at-1, 0) : at+1] {
		offsets = append(offsets, line.Start+len(line.Text)-1, line.Start+line.Indent)
	}
	slices.Reverse(offsets)
	if l.Rule == validate.MissingField { // the field may have been joined to the end of a comment
		text, key := l.traced.Text, l.Path.Field()+":"
		for from := 0; len(offsets) < 8 && strings.Contains(text[from:], key); from += len(key) {
			from += strings.Index(text[from:], key)
			if strings.Trim(text[lineStart(text, from):from], " -") != "" {
				offsets = append(offsets, from)
			}
		}
	}
	return offsets
}

// joinedLineEnds returns the ends of the rendered lines that were put together from several template lines.
func (l layout) joinedLineEnds(lines []int) (offsets []int) {
	for _, i := range lines {
		end := l.lines[i].Start + len(l.lines[i].Text) - 1
		first, hasFirst := l.innermostHop(l.lines[i].Start + l.lines[i].Indent)
		last, hasLast := l.innermostHop(end)
		if hasFirst && hasLast && first.Line() != last.Line() && !last.Action {
			offsets = append(offsets, end)
		}
	}
	return offsets
}

var unspacedKey = regexp.MustCompile(`^[a-zA-Z]+:[^\s\pZ/]`)

// punctuationRepairs adds a missing space after a key's colon, or a missing dash before a list item.
func (l layout) punctuationRepairs(i int) (repairs []*repair) {
	line := l.lines[i]
	hop, found := l.innermostHop(line.Start + line.KeyColumn)
	if !found || hop.Action {
		return nil
	}
	origin := restOfLine(hop)
	edit := func(start, end int, text, hint string) {
		repairs = append(repairs, &repair{edit: editIn(hop.File, start, end, text), origin: origin, hint: hint})
	}
	if key := unspacedKey.FindString(origin.Text()); key != "" {
		colon := hop.Start + strings.Index(key, ":")
		edit(colon, colon+1, ": ", "a key needs a space after its colon")
	}
	startsBlock := i > 0 && l.lines[i-1].Opens() && !l.lines[i-1].OpensText()
	hasRoom := startsLine(hop.Place) && strings.HasSuffix(linePrefix(hop.Place).Text(), "  ")
	if !line.IsItem() && hasRoom && (startsBlock || l.Rule == rule.DuplicateKey) {
		edit(hop.Start-len("- "), hop.Start, "- ", "this line starts a list item, so it needs a -")
	}
	return repairs
}

// quoteRepairs quotes a value that YAML reads as syntax, such as * or a: b.
func (l layout) quoteRepairs(at int) []*repair {
	const why = "YAML reads part of the value as syntax"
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
		for _, r := range quoteRepairs(l.traced, span, why) {
			r.origin = l.traced.Origin(span)
			repairs = append(repairs, r)
		}
	}
	return repairs
}

// irregularities counts the lines that break the usual style, in which a block is indented by two spaces and a
// list by two or none.
func irregularities(text string) (count int) {
	lines := yamldoc.ContentLines(text)
	for i := 1; i < len(lines); i++ {
		above, first := lines[i-1], lines[i]
		if step := first.Indent - above.KeyColumn; step > 0 && (step != 2 || !above.Opens()) {
			count++
		}
		if above.OpensText() && first.Indent > above.Indent { // any indentation is fine inside a block scalar
			for i+1 < len(lines) && lines[i+1].Indent >= first.Indent {
				i++
			}
		}
	}
	return count
}

func abs(n int) int { return max(n, -n) }

const needsOwnLine = "the output has to start on a line of its own"

// trimRepairs restores the white space that {{- or -}} removed before offset. Repairs in the calling template come
// first, because a helper that works for its other callers is less likely to be wrong.
func (l layout) trimRepairs(offset int) (repairs []*repair) {
	for _, hop := range l.traced.Route(offset) {
		if hop.Action && !strings.HasPrefix(hop.Printed, "\n") {
			repairs = append(repairs, lineBreakRepairs(hop)...)
		}
		repairs = append(repairs, rightTrimRepairs(hop)...)
	}
	return repairs
}

// lineBreakRepairs separates an action's output from the text before it.
func lineBreakRepairs(hop renderer.Hop) (repairs []*repair) {
	const why = "{{- joins the output to the previous line"
	a, prefix := parseAction(hop.Text()), linePrefix(hop.Place).Text()
	trims := strings.HasPrefix(a.open, "{{-")
	if _, width, indents := a.indentation(); indents && (trims || !startsLine(hop.Place)) {
		repairs = append(repairs, moveAction(hop, a.onNewLine(width), needsOwnLine))
		if startsLine(hop.Place) {
			repairs = append(repairs, moveAction(hop, a.onNewLine(len(prefix)), needsOwnLine))
		}
	} else if trims && startsLine(hop.Place) && printsSeveralLines(hop) {
		repairs = append(repairs, moveAction(hop, a.withIndent("nindent", len(prefix)), why))
	}
	if trims {
		repairs = append(repairs, moveAction(hop, a.withLeftTrim(false), why))
	}
	return repairs
}

// maxActionsBack limits how many actions above a line are searched for a -}}.
const maxActionsBack = 4

// rightTrimRepairs returns a repair for each -}} in the actions directly above hop's line.
func rightTrimRepairs(hop renderer.Hop) (repairs []*repair) {
	end := hop.Line().Start
	for range maxActionsBack {
		above := strings.TrimRight(hop.File.Text[:end], " \t\r\n")
		end = strings.LastIndex(above, "{{")
		if !strings.HasSuffix(above, "}}") || end < 0 {
			break
		}
		if strings.HasSuffix(above, "-}}") && !strings.Contains(above[end:], "define ") {
			marker := hop.File.Range(len(above)-len("-}}"), len(above))
			repairs = append(repairs, &repair{
				edit:       textfile.Edit{Place: marker, NewText: "}}"},
				origin:     renderer.Origin{Place: marker, Callers: hop.Callers},
				hint:       "-}} joins the next line to the previous one; remove the -",
				layoutOnly: true,
			})
		}
	}
	return repairs
}
