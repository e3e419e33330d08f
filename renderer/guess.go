package renderer

import (
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
)

// Guess finds a field in the text of the document's template, by its keys alone. It is for
// documents that cannot be traced, and has no file if the template is not at hand.
func (d *Document) Guess(path Path) Origin {
	origin := Origin{Approximate: true}
	if d.release == nil {
		return origin
	}
	file := d.release.source(d.Template)
	lines := yamldoc.ContentLines(file.Text)
	find := func(from, indent int, key, value string) int {
		first := -1
		for i := from; i < len(lines); i++ {
			if k, v := lines[i].Pair(); k == key && lines[i].KeyColumn > indent {
				if v == value || value == "" {
					return i
				} else if first < 0 {
					first = i
				}
			}
		}
		return first
	}
	at, indent := max(find(0, -1, "kind", d.Head().Kind), 0), -1
	from := max(at-1, 0)
	for i, step := range path {
		field, _ := path[:i+1].Get(d.Object())
		value, _ := fieldpath.Text(field)
		if found := find(from, indent, step.Key, value); !step.InList && found >= 0 {
			at, from, indent = found, found+1, lines[found].KeyColumn
		}
	}
	origin.Place = file.Line(1)
	if at < len(lines) {
		origin.Place = Place{file, lines[at].Start + lines[at].KeyColumn, lines[at].Start + len(lines[at].Text)}
	}
	return origin
}
