package renderer

import (
	"cmp"
	"strings"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/textfile"
)

// ReadManifests returns the documents of a YAML or JSON file, placed in that file.
func ReadManifests(file *File) []*Document {
	documents := ReadStream(file)
	for _, d := range documents {
		d.file = file
	}
	return documents
}

// ReadStream is ReadManifests for the output of Helm. A document that names its template,
// in a # Source: comment or in Helm 4's annotation, is placed there and not in the stream.
func ReadStream(stream *File) []*Document {
	parts := textfile.Split(stream.Text)
	var documents []*Document
	source, counts := "", map[string]int{}
	for i, found := range parallel.Map(parts, read) {
		if named := sourceComment(parts[i].Text); named != "" {
			source = named
		}
		for _, d := range found {
			d.Template = cmp.Or(d.annotatedSource(), source)
			if d.Template == "" {
				d.file = stream
			}
			d.number = counts[d.Template]
			counts[d.Template]++
		}
		// Helm names each document of a template, but a file of crds/ only once. A stray
		// --- can part a comment from its document.
		if len(found) > 0 && !strings.Contains(source, "/crds/") {
			source = ""
		}
		documents = append(documents, found...)
	}
	return documents
}

func sourceComment(text string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if name, named := strings.CutPrefix(first, "# Source: "); named {
		return strings.TrimSpace(name)
	}
	return ""
}

func (d *Document) annotatedSource() string {
	if !d.kept {
		return "" // or it could not have waited
	}
	name := fieldpath.As[string](d.Object(), "metadata", "annotations", annotation.Filename)
	// Where metadata is repeated, Helm annotates the first and the object has the last.
	if name == "" && len(d.item) == 0 {
		_, rest, _ := strings.Cut(d.Text, annotation.Filename+": '")
		name, _, _ = strings.Cut(rest, "'")
	}
	return name
}

// Adopt places documents that Helm rendered in the templates of this release.
func (r *Release) Adopt(documents []*Document) {
	for _, d := range documents {
		if r.Index.File(d.Template) != nil {
			d.release, d.file = r, nil
		}
	}
}
