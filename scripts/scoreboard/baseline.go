package main

import (
	"maps"
	"regexp"

	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
)

// A baseline is an output of helm template that later outputs are compared with.
type baseline struct {
	output
	fields map[string]any
	// unstable holds the paths of the fields that are not compared: random ones, and checksums, which change even
	// with harmless white space.
	unstable map[string]bool
}

var checksum = regexp.MustCompile(`(?i)checksum|hash|sha\d*sum`)

// newBaseline renders twice, to learn which fields are random.
func newBaseline(render func() (output, error)) (baseline, error) {
	first, err := render()
	if err != nil {
		return baseline{}, err
	}
	second, err := render()
	b := baseline{first, fieldsOf(first.stdout), map[string]bool{}}
	for path, value := range fieldsOf(second.stdout) {
		b.unstable[path] = b.fields[path] != value || checksum.MatchString(path)
	}
	return b, err
}

// matches reports whether a render succeeded, and has the same objects as the baseline.
func (b baseline) matches(render output) bool {
	fields := fieldsOf(render.stdout)
	for path := range fields {
		if b.unstable[path] {
			fields[path] = b.fields[path]
		}
	}
	return render.status == 0 && maps.Equal(fields, b.fields)
}

// fieldsOf maps each path in a stream of documents to its value if that is a scalar, and otherwise to nil.
func fieldsOf(stream string) map[string]any {
	var documents []any
	for _, part := range textfile.Split(stream) {
		var document any
		if yaml.Unmarshal([]byte(part.Text), &document) != nil {
			document = part.Text
		}
		if document != nil {
			documents = append(documents, document)
		}
	}
	fields := map[string]any{}
	for path, value := range fieldpath.Walk(documents) {
		if fieldpath.IsScalar(value) {
			fields[path.String()] = value
		} else if len(path) > 0 {
			fields[path.String()] = nil
		}
	}
	return fields
}
