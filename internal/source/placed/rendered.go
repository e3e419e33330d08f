package placed

import (
	"cmp"
	"reflect"
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// This file finds where the fields of a chart's output are written. In Argo CD's "app of apps" pattern, a chart mostly
// passes its own values on to its Applications, so a field is placed at the value that it was copied from, and
// otherwise in the template.

// A renderedScalar is a scalar in a chart's output, with the tracing data that maps it back to the templates.
type renderedScalar struct {
	document *renderer.Document
	span     renderer.Span
}

// spotInTemplate returns where a field of a rendered document is written.
func spotInTemplate(d *renderer.Document, path fieldpath.Path) Spot {
	traced := renderer.Trace([]*renderer.Document{d})[0]
	entry := traced.Find(path)
	spot := Spot{Key: traced.Origin(entry.Key).Place, Approximate: len(entry.Path) < len(path)}
	if spot.Key.File == nil {
		return Spot{Key: inspect.Guess(d, path).Place, Approximate: true}
	} else if spot.Approximate {
		return spot
	}
	data, _ := path.Get(traced.Object())
	if setting, isCopy := copiedFrom(traced, entry.Key, path, data); isCopy {
		spot.Key = setting.Name
	}
	if entry.Value.End > 0 {
		if setting, isCopy := copiedFrom(traced, entry.Value, path, data); isCopy && setting.Value.File != nil {
			spot.Value = setting.Value
		} else {
			spot.Value = traced.Origin(entry.Value).Place
			spot.rendered = &renderedScalar{traced, entry.Value}
		}
	}
	return spot
}

// copiedFrom returns the entry of the chart's values that a span of a traced document was copied from. The span is the
// key or the scalar of a field with the given path and data.
func copiedFrom(d *renderer.Document, span renderer.Span, path fieldpath.Path, data any) (renderer.Setting, bool) {
	var best fieldpath.Path
	bestScore := -1
	for _, input := range d.Inputs(span) {
		if input.IsName {
			continue
		}
		values := d.Release().Values()
		whole, _ := input.Key.Get(values)
		fieldpath.Visit(whole, func(inner fieldpath.Path, value any) {
			// A nested value whose key differs from the field's key can only be equal by chance.
			if len(inner) > 0 && commonSuffix(inner, path) == 0 || !isSameData(value, data) {
				return
			}
			// Entries of one list often have equal fields. Prefer the entry that has the object's name.
			key := input.Key.Join(inner)
			score := commonSuffix(key, path)
			if isInEntryNamed(values, key, d.Head().Name) {
				score += len(path) + 1
			}
			isEarlier := best.Within(input.Key) && fieldpath.Compare(key, best) < 0
			if score > bestScore || score == bestScore && isEarlier {
				best, bestScore = key, score
			}
		})
	}
	if best == nil {
		return renderer.Setting{}, false
	}
	setting := d.Release().Setting(best)
	return setting, setting.Name.File != nil
}

// isSameData compares decoded YAML by its printed scalars, since Helm reads all numbers as floats.
func isSameData(a, b any) bool {
	if text, isScalar := fieldpath.Text(a); isScalar {
		other, isOtherScalar := fieldpath.Text(b)
		return isOtherScalar && text == other
	}
	count := 0
	for step, child := range fieldpath.Children(a) {
		if other, found := (fieldpath.Path{step}).Get(b); !found || !isSameData(child, other) {
			return false
		}
		count++
	}
	for range fieldpath.Children(b) {
		count--
	}
	return count == 0 && reflect.TypeOf(a) == reflect.TypeOf(b)
}

func commonSuffix(a, b fieldpath.Path) (length int) {
	for length < min(len(a), len(b)) && a[len(a)-1-length] == b[len(b)-1-length] {
		length++
	}
	return length
}

// isInEntryNamed reports whether a key lies in an entry of the values whose key or name field equals name.
func isInEntryNamed(values map[string]any, key fieldpath.Path, name string) bool {
	for i, step := range key {
		entry, _ := key[:i+1].Get(values)
		if step.Key == name || fieldpath.As[string](entry, "name") == name {
			return true
		}
	}
	return false
}

// origins returns the function that maps a place in the scalar's text, which is YAML, back to what the user wrote.
func (s *renderedScalar) origins(text string) func(renderer.Place) renderer.Origin {
	parsed := sync.OnceValues(func() (any, []token) {
		data, _, _ := yamldoc.Read(text)
		return data, tokensOf(text, data)
	})
	output := (&textfile.File{Text: s.document.Text}).Range(s.span.Start, s.span.End)
	spanOf := func(at renderer.Place) renderer.Span {
		printed := align(at, at.File.Range(0, len(text)), output)
		return renderer.Span{Start: printed.Start, End: printed.End}
	}
	return func(at renderer.Place) renderer.Origin {
		data, tokens := parsed()
		t := tokenAt(tokens, at)
		whole := at.File.Range(t.Start, t.End)
		if field, _ := t.path.Get(data); t.End > 0 {
			if setting, isCopy := copiedFrom(s.document, spanOf(whole), t.path, field); isCopy && t.isKey {
				return align(at, whole, setting.Name)
			} else if isCopy {
				return align(at, whole, cmp.Or(setting.Value, setting.Name))
			}
		}
		if origin := s.document.Origin(spanOf(at)); origin.File != nil {
			return origin
		}
		return s.document.Origin(s.span)
	}
}
