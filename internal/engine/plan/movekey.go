package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

// moveEdit returns an edit that moves a key, with its value and its comments, to another place in its values file. It
// returns false if the result would not be the same values with only that key moved, as with YAML in flow style.
func moveEdit(r *renderer.Release, from, to fieldpath.Path) (textfile.Edit, bool) {
	file := r.Setting(from).Name.File
	if file == nil || hasIndex(from) {
		return textfile.Edit{}, false
	}
	values, _, _ := yamldoc.Read(file.Text)
	if from.At(values) == nil {
		return textfile.Edit{}, false // the file has several documents
	}
	text := moveKey(file.Text, values, from, to)
	moved, duplicates, _ := yamldoc.Read(text)
	wanted := to.With(emptiedBy(from, to, values).Without(values), from.At(values))
	if len(duplicates) > 0 || !reflect.DeepEqual(moved, wanted) {
		return textfile.Edit{}, false
	}
	// Replace only the lines that differ.
	start := strings.LastIndexByte(text[:textfile.CommonLength(text, file.Text)], '\n') + 1
	old, text := file.Text[start:], text[start:]
	for rest := old; ; _, rest, _ = strings.Cut(rest, "\n") {
		if kept, isShared := strings.CutSuffix(text, rest); isShared {
			return textfile.Edit{Place: file.Range(start, len(file.Text)-len(rest)), NewText: kept}, true
		}
	}
}

// emptiedBy returns the key to remove when from is moved: the outermost parent that the move would leave
// empty, or else from itself.
func emptiedBy(from, to fieldpath.Path, values any) fieldpath.Path {
	for len(from) > 1 && !to.Within(from.Parent()) && len(fieldpath.As[map[string]any](from.Parent().At(values))) == 1 {
		from = from.Parent()
	}
	return from
}

// moveKey returns a YAML text in block style with a key moved. values is the decoded text.
func moveKey(text string, values any, from, to fieldpath.Path) string {
	tree, err := yamldoc.Parse(text)
	if err != nil {
		return text
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	lines := yamldoc.ContentLines(text)
	block := func(key fieldpath.Path) (start, end, indent int) {
		return blockAt(text, lines, lines.At(tree.Find(key).Key.Start))
	}
	cutStart, cutEnd, indent := block(emptiedBy(from, to, values))
	// The key goes after a child of its nearest existing parent, or else stays at its old position in the text.
	parent, at := tree.Find(to).Path, cutStart
	if !slices.Equal(parent, emptiedBy(from, to, values).Parent()) {
		for step := range fieldpath.Children(parent.At(values)) {
			if _, end, childIndent := block(parent.Child(step.Key)); at == cutStart || end > at {
				at, indent = end, childIndent
			}
		}
	}
	var entry strings.Builder
	if at > 0 && text[at-1] != '\n' {
		entry.WriteString(newline)
	}
	for _, step := range to[min(len(parent), len(to)-1) : len(to)-1] {
		fmt.Fprintf(&entry, "%*s%s:%s", indent, "", step.Key, newline)
		indent += 2
	}
	_, end, oldIndent := block(from)
	value := strings.TrimRight(text[tree.Find(from).Key.End:end], "\r\n")
	value = strings.ReplaceAll(value, "\n"+strings.Repeat(" ", oldIndent), "\n"+strings.Repeat(" ", indent))
	fmt.Fprintf(&entry, "%*s%s%s%s", indent, "", to.Field(), value, newline)
	if at <= cutStart {
		return text[:at] + entry.String() + text[at:cutStart] + text[cutEnd:]
	}
	return text[:cutStart] + text[cutEnd:max(at, cutEnd)] + entry.String() + text[max(at, cutEnd):]
}

// blockAt returns the range of bytes of a line and of the lines that are nested in it, and the line's indentation.
func blockAt(text string, lines yamldoc.Lines, i int) (start, end, indent int) {
	first, last := lines[i], lines[i]
	for _, line := range lines[i+1:] {
		if line.Indent < first.Indent || line.Indent == first.Indent && !line.IsItem() {
			break
		}
		last = line
	}
	content, _, _ := strings.Cut(text[last.Start:], "\n")
	return first.Start, min(last.Start+len(content)+1, len(text)), first.Indent
}
