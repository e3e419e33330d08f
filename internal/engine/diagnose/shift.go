package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// indentRepairs returns the ways to move rendered line i: by indenting its text in the template, or by changing an
// action that prints it.
func (l layout) indentRepairs(i int) (repairs []*repair) {
	line := l.lines[i]
	for _, hop := range l.traced.Route(line.Start + line.Indent) {
		if hop.Action {
			first := max(i-max(yamldoc.ContentLines(hop.Printed).At(hop.Offset), 0), 0)
			repairs = append(repairs, l.actionIndentRepairs(hop, first)...)
		}
		if !startsLine(hop.Place) || hop.Action && (strings.HasPrefix(hop.Text(), "{{-") || printsSeveralLines(hop)) {
			continue
		}
		for _, column := range l.columns(i) {
			for _, last := range slices.Compact([]int{i, l.endOfBlock(i), l.endOfUnknownFields(i)}) {
				if r := l.lineIndentRepair(hop, i, last, column); r != nil {
					r.unlikely = abs(column-line.Indent) != 2 && !strings.Contains(line.Text[:line.Indent], "\t")
					repairs = append(repairs, r)
				}
			}
		}
	}
	return repairs
}

// columns returns the other columns at which line i could start, nearest first. The line could be a child of the
// line above, or a sibling of that line, of one of its parents, or of the line below.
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
		columns = append(columns, indent+2, indent-2)
		columns = slices.DeleteFunc(columns, func(column int) bool { return column == indent || column < 0 })
	}
	slices.SortFunc(columns, func(a, b int) int { return cmp.Or(abs(a-indent)-abs(b-indent), b-a) })
	return slices.Compact(columns)
}

// endOfBlock returns the last line of the block that line i opens, or i if it opens none.
func (l layout) endOfBlock(i int) int {
	last, line := i, l.lines[i]
	for (line.Opens() || line.IsItem()) && last+1 < len(l.lines) {
		next := l.lines[last+1]
		if next.Indent < line.Indent || next.Indent == line.Indent && (line.IsItem() || !next.IsItem()) {
			break
		}
		last++
	}
	return last
}

// endOfUnknownFields is like endOfBlock, but also includes the unknown fields that directly follow the block.
func (l layout) endOfUnknownFields(i int) int {
	last := l.endOfBlock(i)
	for last+1 < len(l.lines) && l.lines[last+1].Indent == l.lines[i].Indent {
		key, _ := l.lines[last+1].Pair()
		if !hasProblem(l.siblings, validate.UnknownField, l.Path.Parent().Child(key)) {
			break
		}
		last = l.endOfBlock(last + 1)
	}
	return last
}

// lineIndentRepair indents the template lines that printed the rendered lines first to last, so that they start at
// column. It returns nil if those lines are not together in one file, or cannot move that far left.
func (l layout) lineIndentRepair(hop renderer.Hop, first, last, column int) *repair {
	place, subject := linePrefix(hop.Place), "this line"
	if last > first {
		route := l.traced.Route(l.lines[last].Start + l.lines[last].Indent)
		isLater := func(other renderer.Hop) bool { return other.File == hop.File && other.Start > hop.Start }
		end := slices.IndexFunc(route, isLater)
		if end < 0 {
			return nil
		}
		place.End, subject = linePrefix(route[end].Place).End, "these lines"
	}
	delta := column - l.lines[first].Indent
	moved, possible := shiftLines(place.Text(), delta)
	if !possible {
		return nil
	}
	hint := fmt.Sprintf("indent %s by %d more", subject, delta)
	if strings.Contains(linePrefix(hop.Place).Text(), "\t") {
		hint = fmt.Sprintf("indent %s with %d spaces", subject, len(linePrefix(hop.Place).Text())+delta)
	} else if delta < 0 {
		hint = fmt.Sprintf("indent %s by %d less", subject, -delta)
	}
	if parent := l.parentAt(first, column); parent != "" {
		hint += ", under " + parent
	}
	edit := textfile.Edit{Place: place, NewText: moved}
	return &repair{edit: edit, origin: restOfLine(hop), hint: hint, layoutOnly: true}
}

// shiftLines adds delta, which may be negative, to the indentation of each line. The last line of text holds only
// indentation, and other blank lines stay as they are.
func shiftLines(text string, delta int) (shifted string, possible bool) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		content := strings.TrimLeft(line, " \t")
		width := len(line) - len(content) + delta
		if width < 0 && (content != "" || i == 0) {
			return "", false
		} else if i == 0 || i == len(lines)-1 || strings.TrimSpace(line) != "" {
			lines[i] = strings.Repeat(" ", max(width, 0)) + content
		}
	}
	return strings.Join(lines, "\n"), true
}

// parentAt returns the key that line i would be under if it started at column, or "".
func (l layout) parentAt(i, column int) string {
	if l.inSecret && l.Document.Broken() {
		return "" // a line of secret data could look like a key, and would end up in the hint
	}
	for _, above := range slices.Backward(l.lines[:i]) {
		if above.Opens() && (above.KeyColumn < column || above.KeyColumn == column && l.lines[i].IsItem()) {
			key, _ := above.Pair()
			return key
		}
	}
	return ""
}

// actionIndentRepairs returns the ways to re-indent the whole output of an action, which starts at line first.
func (l layout) actionIndentRepairs(hop renderer.Hop, first int) (repairs []*repair) {
	a, line := parseAction(hop.Text()), l.lines[first]
	function, width, indents := a.indentation()
	multiline, prefix := printsSeveralLines(hop), linePrefix(hop.Place).Text()
	isAligned := func(width int) bool { return startsLine(hop.Place) && width > 0 && width == len(prefix) }
	propose := func(replacement action, why string, usual bool) {
		r := moveAction(hop, replacement, why)
		_, wanted, _ := replacement.indentation()
		r.aligns = isAligned(wanted)
		r.unaligns = isAligned(width) && !r.aligns
		r.unlikely = !usual
		repairs = append(repairs, r)
	}
	const firstLineOnly = "only the first line of the output is indented"
	switch {
	case !strings.HasPrefix(hop.Printed, "\n") && !startsLine(hop.Place):
		if multiline || indents {
			propose(a.onNewLine(line.KeyColumn+2), needsOwnLine, true)
		}
		if multiline && !indents {
			repairs = append(repairs, replaceAction(hop, a.pipe("quote"), "the value has several lines"))
		}
	case function != "nindent" && prefix != "" && !strings.HasPrefix(a.open, "{{-") && (multiline || indents):
		for i, column := range slices.Concat([]int{cmp.Or(width, len(prefix)), len(prefix)}, l.columns(first)) {
			propose(a.onNewLine(column), firstLineOnly, i < 2)
		}
	case indents || prefix == "":
		for _, column := range l.columns(first) {
			if wanted := width + column - line.Indent; wanted >= 0 {
				isUnderKey := first > 0 && l.lines[first-1].Opens() && column == l.lines[first-1].KeyColumn+2
				usual := abs(wanted-width) == 2 || isUnderKey
				why := "the output is not indented correctly"
				if parent := l.parentAt(first, column); parent != "" {
					why = "the output is not indented under " + parent
				}
				propose(a.withIndent(cmp.Or(function, "indent"), wanted), why, usual)
			}
		}
	}
	return repairs
}
