package kustomize

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
)

// Each object is marked with its origin on its way into kustomize, and the mark is removed from the result.
// kustomize can record origins itself, but then it also records every transformer in every object, which takes
// most of the time of a build.

// originKey is the key of the mark. In an object from a file, the mark is a top-level field that holds the file's path.
// In a generated object, it is an annotation that holds the kustomization's folder.
const originKey = "helm-validate-origin"

// An origin says where a built object started. It is empty if the object could not be marked (for example, an item of a
// List), or if a patch has removed the mark.
type origin struct{ file, generatedIn string }

// takeOrigin removes the mark from a built object, and returns the origin that the mark held.
func takeOrigin(object map[string]any) origin {
	metadata := fieldpath.As[map[string]any](object, "metadata")
	annotations := fieldpath.As[map[string]any](metadata, "annotations")
	found := origin{fieldpath.As[string](object, originKey), fieldpath.As[string](annotations, originKey)}
	delete(object, originKey)
	delete(annotations, originKey)
	if len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	return found
}

// markedFiles returns the paths of the files that a build reads as resources, and in no other way.
func (b *build) markedFiles() map[string]bool {
	marked, layers := map[string]bool{}, map[string]*layer{}
	b.top.addTo(layers)
	for _, l := range layers {
		for _, file := range l.resources {
			marked[file] = true
		}
	}
	for _, l := range b.layers {
		for _, reference := range fileReferences(l.kustomization) {
			file, _ := b.Repository.Resolve(l.folder, reference.name)
			delete(marked, file)
		}
	}
	return marked
}

var jsonStart = regexp.MustCompile(`^\s*\{\s*"`)

// markDocuments returns the text of a file with a mark in each document.
func markDocuments(file, text string) []byte {
	value, _ := json.Marshal(file) // a string always encodes
	marked, copied := make([]byte, 0, len(text)), 0
	insert := func(offset int, format string) {
		marked = fmt.Appendf(append(marked, text[copied:offset]...), format, originKey, value)
		copied = offset
	}
	for _, part := range textfile.Split(text) {
		lines := "\n" + part.Text
		if start := jsonStart.FindString(part.Text); start != "" {
			insert(part.Offset+len(start)-1, "%q: %s, ")
		} else if strings.Count(lines, "\nkind:") == 1 && !strings.Contains(lines, "\n{") {
			insert(part.Offset+strings.Index(lines, "\nkind:"), "%s: %s\n")
		}
	}
	return append(marked, text[copied:]...)
}

// markGenerators returns a layer's kustomization with generators that mark their objects. An object that a generator
// merges into keeps the mark that it has.
func markGenerators(l *layer) any {
	data := l.kustomization.Data
	for field := range generatorKinds {
		for i, generator := range l.kustomization.Items(field) {
			isWellFormed := generator.Keys() != nil && isMapOrNil(generator.Get("options").Data) &&
				isMapOrNil(generator.Get("options", "annotations").Data)
			if isWellFormed && generator.Text("behavior") != "merge" {
				mark := fieldpath.New(field).Item(i).Join(fieldpath.New("options", "annotations", originKey))
				data = mark.With(data, l.folder)
			}
		}
	}
	return data
}

func isMapOrNil(data any) bool {
	_, isMap := data.(map[string]any)
	return isMap || data == nil
}
