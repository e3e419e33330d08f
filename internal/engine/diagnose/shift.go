package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A shift moves lines to another column.
type shift struct {
	*repair
	usual bool // one level, or an indent that was forgotten
}

// shifts returns the ways to move a line: in the text that it is written in, and through
// each action that prints it.
func (l layout) shifts(i int) []shift {
	var shifts []shift
	line := l.lines[i]
	for _, hop := range l.traced.Route(line.Start + line.Indent) {
		if hop.Action {
			first := max(i-max(yamldoc.ContentLines(hop.Printed).At(hop.Offset), 0), 0)
			shifts = append(shifts, l.reindentings(hop, first)...)
		}
		if !startsLine(hop.Place) || hop.Action && (strings.HasPrefix(hop.Text(), "{{-") || strings.Contains(strings.TrimSpace(hop.Printed), "\n")) {
			continue
		}
		for _, column := range l.columns(i) {
			for _, last := range slices.Compact([]int{i, l.endOfBlock(i), l.endOfStrays(i)}) {
				if r := l.moving(hop, i, last, column); r != nil {
					shifts = append(shifts, shift{r, abs(column-line.Indent) == 2 || strings.Contains(line.Text[:line.Indent], "\t")})
				}
			}
		}
	}
	return shifts
}

// columns returns where else a line could start: under the line above, or beside that or
// one of its parents, or beside the line below. The nearest come first.
func (l layout) columns(i int) []int {
	var columns []int
	if i > 0 && l.lines[i-1].Opens() {
		columns = append(columns, l.lines[i-1].KeyColumn+2)
	}
	for above := i - 1; above >= 0; above = l.lines.Parent(above) {
		columns = append(columns, l.lines[above].KeyColumn, l.lines[above].Indent)
	}
	if i+1 < len(l.lines) {
		columns = append(columns, l.lines[i+1].Indent)
	}
	indent := l.lines[i].Indent
	if !strings.Contains(l.lines[i].Text[:indent], "\t") {
		columns = slices.DeleteFunc(append(columns, indent+2, indent-2), func(column int) bool { return column == indent || column < 0 })
	}
	slices.SortFunc(columns, func(a, b int) int { return cmp.Or(abs(a-indent)-abs(b-indent), b-a) })
	return slices.Compact(columns)
}

// endOfBlock returns the last line that belongs to a line.
func (l layout) endOfBlock(i int) int {
	last, line := i, l.lines[i]
	for (line.Opens() || line.IsItem()) && last+1 < len(l.lines) {
		if next := l.lines[last+1]; next.Indent < line.Indent || next.Indent == line.Indent && (line.IsItem() || !next.IsItem()) {
			break
		}
		last++
	}
	return last
}

// endOfStrays returns the last line of a run of fields that are all unknown where they stand.
func (l layout) endOfStrays(i int) int {
	last := l.endOfBlock(i)
	for last+1 < len(l.lines) && l.lines[last+1].Indent == l.lines[i].Indent {
		key, _ := l.lines[last+1].Pair()
		if !slices.ContainsFunc(l.siblings, func(p judge.Problem) bool {
			return p.Rule == validate.UnknownField && slices.Equal(p.Path, l.Path.Parent().Child(key))
		}) {
			break
		}
		last = l.endOfBlock(last + 1)
	}
	return last
}

// moving shifts the source lines of the rendered lines first to last, if they stand together.
func (l layout) moving(hop renderer.Hop, first, last, column int) *repair {
	place, subject := leadOf(hop.Place), "this line"
	if last > first {
		route := l.traced.Route(l.lines[last].Start + l.lines[last].Indent)
		end := slices.IndexFunc(route, func(other renderer.Hop) bool { return other.File == hop.File && other.Start > hop.Start })
		if end < 0 {
			return nil
		}
		place.End, subject = leadOf(route[end].Place).End, "these lines"
	}
	delta := column - l.lines[first].Indent
	var moved []string
	for text := range strings.SplitSeq(place.Text(), "\n") {
		content := strings.TrimLeft(text, " \t")
		width := len(text) - len(content) + delta
		if width < 0 && content != "" || width < 0 && len(moved) == 0 {
			return nil
		}
		if len(moved) > 0 && strings.TrimSpace(text) == "" && len(moved) < strings.Count(place.Text(), "\n") {
			moved = append(moved, text) // a blank line
			continue
		}
		moved = append(moved, strings.Repeat(" ", max(width, 0))+content)
	}
	hint := fmt.Sprintf("indent %s by %d more", subject, delta)
	if strings.Contains(leadOf(hop.Place).Text(), "\t") {
		hint = fmt.Sprintf("indent %s with %d spaces", subject, len(leadOf(hop.Place).Text())+delta)
	} else if delta < 0 {
		hint = fmt.Sprintf("indent %s by %d less", subject, -delta)
	}
	if parent := l.parentAt(first, column); parent != "" {
		hint += ", under " + parent
	}
	origin := renderer.Origin{Place: hop.Place, Callers: hop.Callers}
	origin.End = max(hop.Line().End, origin.Start)
	return &repair{edit: renderer.Edit{Place: place, NewText: strings.Join(moved, "\n")}, origin: origin, hint: hint, moves: true}
}

// parentAt returns the key that a line would be under at a column.
func (l layout) parentAt(i, column int) string {
	if l.inSecret && l.Document.Broken() {
		return "" // a line of the data may look like a key
	}
	for _, above := range slices.Backward(l.lines[:i]) {
		if above.Opens() && (above.KeyColumn < column || above.KeyColumn == column && l.lines[i].IsItem()) {
			key, _ := above.Pair()
			return key
		}
	}
	return ""
}

// reindentings move all that an action prints, which starts on the given line.
func (l layout) reindentings(hop renderer.Hop, first int) []shift {
	a, line := parseAction(hop.Text()), l.lines[first]
	function, width, indents := a.indentation()
	why := func(column int) string {
		if parent := l.parentAt(first, column); parent != "" {
			return "the output is not indented under " + parent
		}
		return "the output is not indented to its place"
	}
	var shifts []shift
	propose := func(replacement action, why string, usual bool) {
		r := rewriting(hop, replacement, why)
		_, wanted, _ := replacement.indentation()
		isAligned := func(width int) bool {
			return startsLine(hop.Place) && width > 0 && width == len(leadOf(hop.Place).Text())
		}
		r.aligns = isAligned(wanted)
		r.unaligns = isAligned(width) && !r.aligns
		shifts = append(shifts, shift{r, usual})
	}
	const firstLineOnly = "only the first line of the output is indented as it stands"
	multiline, lead := strings.Contains(strings.TrimSpace(hop.Printed), "\n"), leadOf(hop.Place).Text()
	switch {
	case !strings.HasPrefix(hop.Printed, "\n") && !startsLine(hop.Place):
		if multiline || indents {
			propose(a.trimmingLeft(true).indenting("nindent", line.KeyColumn+2), "the output has to start on a line of its own", true)
		}
		if multiline && !indents {
			propose(a.pipe("quote"), "the value has several lines", true)
		}
	case function != "nindent" && lead != "" && !strings.HasPrefix(a.open, "{{-") && (multiline || indents):
		for i, column := range slices.Concat([]int{cmp.Or(width, len(lead)), len(lead)}, l.columns(first)) {
			propose(a.trimmingLeft(true).indenting("nindent", column), firstLineOnly, i < 2)
		}
	case indents || lead == "":
		for _, column := range l.columns(first) {
			if wanted := width + column - line.Indent; wanted >= 0 {
				usual := abs(wanted-width) == 2 || first > 0 && l.lines[first-1].Opens() && column == l.lines[first-1].KeyColumn+2
				propose(a.indenting(cmp.Or(function, "indent"), wanted), why(column), usual)
			}
		}
	}
	return shifts
}
