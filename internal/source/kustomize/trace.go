package kustomize

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/source/placed"
)

// A built object only records the file that it came from. The functions below find its original there, and every patch
// and transformer that may have changed it, in the order in which kustomize applies them.

// trace returns a built object that knows where its fields were written.
func (b *build) trace(o *builtObject) placed.Value {
	final := o.Value
	home, base := b.baseOf(final, o.origin)
	if reflect.DeepEqual(base.Data, final.Data) {
		return base
	}
	writers := sync.OnceValue(func() []writer {
		changes, _ := b.changesIn(b.top, subject{base, final}, home, false)
		return append([]writer{wholeWriter(base)}, changes...)
	})
	return final.WithSource(base.File, func(field fieldpath.Path) placed.Spot {
		return blame(writers(), final.Data, field)
	})
}

// baseOf returns the original of a built object, and the folder of the layer that contains it.
func (b *build) baseOf(final placed.Value, from origin) (home string, base placed.Value) {
	if chart, object := b.inflated(from.file); chart != nil {
		return chart.folder, object
	}
	isLost, best := from == origin{}, 0
	home, base = b.Folder, b.top.kustomization.StandsFor(nil)
	consider := func(l *layer, candidates []placed.Value) {
		for _, candidate := range candidates {
			if score := likeness(candidate, final, isLost || len(candidates) > 1); score > best {
				home = l.folder
				base = candidate
				best = score
			}
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(b.layers)) {
		l := b.layers[folder]
		for _, resource := range l.resources {
			if isLost || resource == from.file {
				consider(l, b.Repository.Objects(resource))
			}
		}
		if folder == from.generatedIn {
			consider(l, b.generated(l))
		}
	}
	if isLost && best <= 1 { // try generators last, since one may only merge into an object from a file
		for _, folder := range slices.Sorted(maps.Keys(b.layers)) {
			consider(b.layers[folder], b.generated(b.layers[folder]))
		}
	}
	return home, base
}

// likeness scores how likely it is that a final object was built from a candidate. Transformers may have added a
// prefix and a suffix to the name.
func likeness(candidate, final placed.Value, hasRivals bool) int {
	const decisive = 1 << 20
	if candidate.Text("kind") != final.Text("kind") {
		return 0
	}
	name := candidate.Text("metadata", "name")
	if !strings.Contains(final.Text("metadata", "name"), name) {
		return 1
	}
	score := decisive * (1 + len(name))
	if hasRivals && final.Text("kind") != "CustomResourceDefinition" {
		for field, value := range fieldpath.Walk(candidate.Data) {
			if _, isScalar := fieldpath.Text(value); isScalar && final.At(field).Data == value {
				score++
			}
		}
	}
	return score
}

// changesIn returns the writers of a layer that apply to an object, and whether the layer contains the object. A
// component contains whatever its parent does.
func (b *build) changesIn(l *layer, s subject, home string, inherited bool) (writers []writer, hasObject bool) {
	hasObject = inherited || l.folder == home
	for _, base := range l.bases {
		more, has := b.changesIn(base, s, home, false)
		writers = append(writers, more...)
		hasObject = hasObject || has
	}
	for _, generated := range b.generated(l) { // a generator may merge into the object
		if hasObject && l.folder != home && s.isNamed(generated) {
			writers = append(writers, wholeWriter(generated))
		}
	}
	for _, component := range l.components {
		more, has := b.changesIn(component, s, home, hasObject)
		writers = append(writers, more...)
		hasObject = hasObject || has
	}
	if !hasObject {
		return nil, false
	}
	read := func(entry placed.Value) []placed.Value { return b.readPatch(l.folder, entry) }
	return append(writers, changesOf(l.kustomization, s, read)...), true
}

// readPatch returns the documents of a patch, given inline or by file name.
func (b *build) readPatch(folder string, entry placed.Value) []placed.Value {
	if name, err := b.Repository.Resolve(folder, entry.Text()); err == nil && b.Repository.IsFile(name) {
		return b.Repository.Values(name)
	}
	return placed.Read(entry.Content())
}
