package helmfile

import (
	"reflect"
	"regexp"
	"slices"
	"sort"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// A sourceMap maps each place in a template's output back to what the user wrote.
type sourceMap struct {
	template *renderer.File
	pieces   []piece
	values   placed.Value
}

// A piece is the output of one text or action in the template. It ends where the next piece starts.
type piece struct {
	site  site
	start int
}

// origin maps a place in the output back to what the user wrote. For literal text, that is the same text in the
// template. For the output of an action, it is the state value that was printed, if known, and otherwise the action.
func (m sourceMap) origin(at renderer.Place) renderer.Origin {
	inner := at
	if text := at.Text(); len(text) > 2 && strings.ContainsAny(text[:1], `"'`) && text[0] == text[len(text)-1] {
		inner.Start++
		inner.End--
	}
	p, end := m.pieceAt(inner.Start, len(at.File.Text))
	if !p.site.isText && p.site.File != nil {
		if inner.End <= end {
			if value := m.printedAt(p.site.Text(), at.File.Text[p.start:end], inner.Start-p.start); value.File != nil {
				return renderer.Origin{Place: value}
			}
		}
		return renderer.Origin{Place: p.site.Place}
	}
	if p, end = m.pieceAt(at.Start, len(at.File.Text)); !p.site.isText {
		return renderer.Origin{Place: m.template.Line(1), Approximate: true}
	}
	shift := p.site.Start - p.start
	copied := renderer.Place{File: p.site.File, Start: at.Start + shift, End: min(at.End, end) + shift}
	return renderer.Origin{Place: copied}
}

// pieceAt returns the piece at an offset in the output, and where that piece ends. length is the length of the whole
// output.
func (m sourceMap) pieceAt(offset, length int) (_ piece, end int) {
	next := sort.Search(len(m.pieces), func(i int) bool { return m.pieces[i].start > offset })
	switch next {
	case 0:
		return piece{}, length
	case len(m.pieces):
		return m.pieces[next-1], length
	}
	return m.pieces[next-1], m.pieces[next].start
}

// printedAt returns the place of the state value, or of its key, that an action printed at an offset
// of its output. The place has no file if the action printed something else.
func (m sourceMap) printedAt(action, printed string, offset int) renderer.Place {
	data, err := decode(printed)
	tree, _ := yamldoc.Parse(printed)
	if err != nil || data == nil || tree == nil {
		return renderer.Place{}
	}
	value := m.find(action, data)
	if !value.Exists() {
		return renderer.Place{}
	}
	found := placeOf(value)
	for field := range fieldpath.Walk(data) {
		entry := tree.Find(field)
		if entry.Value.Start <= offset && offset < entry.Value.End {
			found = placeOf(value.At(field))
		} else if len(field) > 0 && entry.Key.Start <= offset && offset < entry.Key.End {
			found = value.At(field).Spot().Key
		}
	}
	return found
}

var word = regexp.MustCompile(`[\w-]+`)

// find returns the state value that equals data. If several do, it picks the one whose path shares the most keys with
// the action's text. A scalar may be equal by chance, so the action must mention its own key.
func (m sourceMap) find(action string, data any) (found placed.Value) {
	words := word.FindAllString(action, -1)
	text, isScalar := fieldpath.Text(data)
	most := -1
	for field, value := range fieldpath.Walk(m.values.Data) {
		other, _ := fieldpath.Text(value)
		if isScalar && (other != text || !slices.Contains(words, field.Field())) ||
			!isScalar && !reflect.DeepEqual(value, data) {
			continue
		}
		mentioned := 0
		for _, step := range field {
			if slices.Contains(words, step.Key) {
				mentioned++
			}
		}
		if mentioned > most {
			found, most = m.values.At(field), mentioned
		}
	}
	return found
}
