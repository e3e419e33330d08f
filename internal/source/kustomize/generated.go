package kustomize

import (
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// generated returns an outline of each ConfigMap and Secret that a layer generates: its kind, its name, and the
// place of each key's value.
func (b *build) generated(l *layer) (objects []placed.Value) {
	kinds := []struct{ name, field string }{{"ConfigMap", "configMapGenerator"}, {"Secret", "secretGenerator"}}
	for _, kind := range kinds {
		for _, generator := range l.kustomization.Items(kind.field) {
			spots, data := b.entriesOf(l.folder, generator), map[string]any{}
			for key := range spots {
				data[key] = anyText{}
			}
			outline := map[string]any{
				"kind":     kind.name,
				"metadata": map[string]any{"name": generator.Text("name")},
				"data":     data,
			}
			objects = append(objects, placed.New(outline, generator.File, func(field fieldpath.Path) placed.Spot {
				if spot, isEntry := spots[field.Field()]; isEntry && len(field) == 2 && field[0].Key == "data" {
					return spot()
				}
				return generator.Get("name").Spot()
			}))
		}
	}
	return objects
}

// anyText is the placeholder for data in an outline. It matches any value in the final object.
type anyText struct{}

func (b *build) entriesOf(folder string, generator placed.Value) map[string]func() placed.Spot {
	spots := map[string]func() placed.Spot{}
	read := func(name string) *renderer.File {
		found, _ := b.Repository.Resolve(folder, name) // the build has read it
		file, _ := b.Repository.File(found)
		return file
	}
	for _, entry := range append(generator.Items("envs"), generator.Get("env")) {
		if !entry.Exists() {
			continue
		}
		file := read(entry.Text())
		for number := range strings.Count(file.Text, "\n") + 1 {
			key, _, _ := strings.Cut(file.Line(number+1).Text(), "=")
			spots[strings.TrimSpace(key)] = func() placed.Spot { return pairAt(file.Line(number + 1)) }
		}
	}
	for _, entry := range generator.Items("literals") {
		key, _, _ := strings.Cut(entry.Text(), "=")
		spots[key] = func() placed.Spot { return pairAt(entry.Spot().Place()) }
	}
	for _, entry := range generator.Items("files") {
		key, name := keyAndFile(entry.Text())
		spots[key] = func() placed.Spot {
			file := read(name)
			return placed.Spot{Key: entry.Spot().Place(), Value: renderer.Place{File: file, End: len(file.Text)}}
		}
	}
	return spots
}

// pairAt returns the places of the two sides of KEY=VALUE.
func pairAt(pair renderer.Place) placed.Spot {
	key, _, _ := strings.Cut(pair.Text(), "=")
	spot := placed.Spot{Key: pair, Value: pair}
	spot.Key.End = pair.Start + len(key)
	spot.Value.Start = min(pair.Start+len(key)+1, pair.End)
	return spot
}
