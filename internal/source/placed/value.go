// Package placed holds decoded YAML together with the place where the user wrote each field, even after tools
// have patched, merged or templated it. Places are looked up only when a finding needs one.
package placed

import (
	"maps"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer"
)

// A Spot is where a field is written.
type Spot struct {
	// Key and Value are the places of the field's key and scalar. Value has no file for a map or a list.
	Key, Value renderer.Place
	// Approximate is set if the field itself was not found.
	Approximate bool

	// rendered is set if a template computed the scalar, rather than copying it from the values.
	rendered *renderedScalar
}

// Place returns the place of the scalar or, if there is none, of the key.
func (s Spot) Place() renderer.Place {
	if s.Value.File != nil {
		return s.Value
	}
	return s.Key
}

// A Source returns where the field at a path is written.
type Source func(fieldpath.Path) Spot

// A Value is an object or a part of one. The zero Value represents a missing field: [Value.Exists] reports false for it
// and for all its fields.
type Value struct {
	// Data must not be changed.
	Data any
	// File names the file that most of the value is written in.
	File string

	source Source
	at     fieldpath.Path
	// style is nil if the value has no original YAML.
	style *style
	// document is set while the value is a whole, unmodified document.
	document *renderer.Document
}

// New returns a value whose places come from source.
func New(data any, file string, source Source) Value {
	return Value{Data: data, File: file, source: source}
}

// Styled returns a value that has no places, and is printed with the key order and the quotes of a YAML node.
func Styled(data any, original *yaml.Node) Value {
	l := anchors{}.layoutOf(original)
	return Value{Data: data, style: &style{layout: func() layout { return l }}}
}

// WithSource returns a value with the same data and style, whose places come from source. v must not be a part of
// another value.
func (v Value) WithSource(file string, source Source) Value {
	return Value{Data: v.Data, File: file, source: source, style: v.style}
}

// Of returns the object of a document.
func Of(d *renderer.Document) Value {
	v := Value{document: d, File: d.Source().Path, source: func(path fieldpath.Path) Spot { return spotIn(d, path) }}
	if !d.Broken() {
		v.Data = d.Object()
	}
	v.style = &style{layout: sync.OnceValue(func() layout { return parseLayout(d.Text) })}
	return v
}

func spotIn(d *renderer.Document, path fieldpath.Path) Spot {
	if d.Release() != nil {
		return spotInTemplate(d, path)
	}
	place := func(span renderer.Span) renderer.Place {
		at := d.Origin(span).Place
		at.End = at.Start + span.End - span.Start
		return at
	}
	entry := d.Find(path)
	spot := Spot{Key: place(entry.Key), Approximate: len(entry.Path) < len(path)}
	if entry.Value.End > 0 && !spot.Approximate {
		spot.Value = place(entry.Value)
	}
	return spot
}

// At returns the part of the value at a path.
func (v Value) At(path fieldpath.Path) Value {
	if len(path) > 0 {
		v.Data, _ = path.Get(v.Data)
		v.at, v.document = v.at.Join(path), nil
	}
	return v
}

// Get returns the field at a sequence of keys.
func (v Value) Get(keys ...string) Value { return v.At(fieldpath.New(keys...)) }

// Exists reports whether the value is present and not null.
func (v Value) Exists() bool { return v.Data != nil }

// Text returns the scalar at a sequence of keys as a string, or "".
func (v Value) Text(keys ...string) string {
	text, _ := fieldpath.Text(fieldpath.As[any](v.Data, keys...))
	return text
}

// Is reports whether the field at a sequence of keys is true.
func (v Value) Is(keys ...string) bool { return fieldpath.As[bool](v.Data, keys...) }

// Items returns the items of the list at a sequence of keys.
func (v Value) Items(keys ...string) (items []Value) {
	for i := range fieldpath.As[[]any](v.Data, keys...) {
		items = append(items, v.At(fieldpath.New(keys...).Item(i)))
	}
	return items
}

// Texts is like [Value.Items], but returns each item as a string.
func (v Value) Texts(keys ...string) (texts []string) {
	for _, item := range v.Items(keys...) {
		texts = append(texts, item.Text())
	}
	return texts
}

// Keys returns the sorted keys of a map.
func (v Value) Keys() []string { return slices.Sorted(maps.Keys(fieldpath.As[map[string]any](v.Data))) }

// Spot returns where the value is written.
func (v Value) Spot() Spot { return v.find(nil) }

func (v Value) find(path fieldpath.Path) Spot {
	if v.source == nil {
		return Spot{Approximate: true}
	}
	return v.source(v.at.Join(path))
}

// Becomes returns a value with other data, whose fields keep the places that they have in v.
func (v Value) Becomes(data any) Value {
	v.Data, v.document = data, nil
	return v
}

// StandsFor returns a value with other data, all of whose fields have the place of v itself.
func (v Value) StandsFor(data any) Value {
	return New(data, v.File, func(fieldpath.Path) Spot { return v.Spot() })
}

// With returns a copy of a map with one key set.
func (v Value) With(key string, field Value) Value {
	return New(fieldpath.New(key).With(v.Data, field.Data), v.File, func(path fieldpath.Path) Spot {
		if len(path) > 0 && path[0].Key == key {
			return field.find(path[1:])
		}
		return v.find(path)
	})
}

// WithItems returns a copy of a map with one key set to a list.
func (v Value) WithItems(key string, items []Value) Value {
	data := make([]any, len(items))
	for i, item := range items {
		data[i] = item.Data
	}
	return v.With(key, New(data, v.File, func(path fieldpath.Path) Spot {
		if len(path) > 0 && path[0].Index < len(items) {
			return items[path[0].Index].find(path[1:])
		}
		return v.Get(key).Spot()
	}))
}

// Merge returns v overridden by another value. Maps are merged, and everything else is replaced.
func (v Value) Merge(over Value) Value {
	_, isMap := v.Data.(map[string]any)
	if _, mergesMap := over.Data.(map[string]any); !over.Exists() {
		return v
	} else if !isMap || !mergesMap {
		return over
	}
	for _, key := range over.Keys() {
		v = v.With(key, v.Get(key).Merge(over.Get(key)))
	}
	return v
}

// MapTexts returns a copy of the value with a function applied to every string, including map keys.
func (v Value) MapTexts(change func(string) string) Value { return v.Becomes(mapTexts(v.Data, change)) }

func mapTexts(data any, change func(string) string) any {
	switch data := data.(type) {
	case string:
		return change(data)
	case []any:
		changed := make([]any, len(data))
		for i, item := range data {
			changed[i] = mapTexts(item, change)
		}
		return changed
	case map[string]any:
		changed := make(map[string]any, len(data))
		for _, key := range slices.Sorted(maps.Keys(data)) {
			changed[change(key)] = mapTexts(data[key], change)
		}
		return changed
	}
	return data
}

// Top returns a value whose place is the first line of a file.
func Top(file *renderer.File, data any) Value {
	return New(data, file.Path, func(fieldpath.Path) Spot { return Spot{Key: file.Line(1)} })
}
