package meaning

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer"
)

// A Difference is a field that two renders disagree on. If a whole object comes or goes, or one
// of the two does not parse, it has no path.
type Difference struct {
	// Old is nil for an object that comes, and New for one that goes.
	Old, New *renderer.Document
	Path     renderer.Path
	// Before and After are nil for a field that is absent. Data in base64 is decoded.
	Before, After any
}

// Compare returns what differs between two renders, except for checksums.
func Compare(before, after []*renderer.Document) (differences []Difference) {
	olds, news := byTemplate(before), byTemplate(after)
	paired := map[*renderer.Document]bool{}
	seen := map[string]int{}
	for _, old := range before {
		candidates := news[old.Template]
		// A value may be in the names, so the order is the better guide while the count is the same.
		i := seen[old.Template]
		seen[old.Template]++
		if len(candidates) != len(olds[old.Template]) {
			i = slices.IndexFunc(candidates, func(d *renderer.Document) bool { return !paired[d] && d.Head() == old.Head() })
		}
		if i < 0 {
			differences = append(differences, Difference{Old: old})
			continue
		}
		paired[candidates[i]] = true
		differences = append(differences, compareDocuments(old, candidates[i])...)
	}
	for _, d := range after {
		if !paired[d] {
			differences = append(differences, Difference{New: d})
		}
	}
	return differences
}

func byTemplate(documents []*renderer.Document) map[string][]*renderer.Document {
	grouped := map[string][]*renderer.Document{}
	for _, d := range documents {
		grouped[d.Template] = append(grouped[d.Template], d)
	}
	return grouped
}

func compareDocuments(before, after *renderer.Document) (differences []Difference) {
	if before.Text == after.Text {
		return nil
	}
	if before.Broken() || after.Broken() {
		return []Difference{{Old: before, New: after}}
	}
	for _, change := range fieldpath.Diff(Decoded(before), Decoded(after), nil) {
		if !IsChecksum(change.Before) || !IsChecksum(change.After) {
			differences = append(differences, Difference{before, after, change.Path, change.Before, change.After})
		}
	}
	return differences
}

var checksum = regexp.MustCompile(`^[0-9a-f]{32,128}$`)

// IsChecksum reports whether a value looks like a digest in hexadecimal.
func IsChecksum(value any) bool { return checksum.MatchString(fieldpath.As[string](value)) }

// Base64Fields names, by kind, the map whose values are in base64.
var Base64Fields = map[string]string{"Secret": "data", "ConfigMap": "binaryData"}

// Decoded returns a document's object with its base64 data decoded. What is not valid base64 stays.
func Decoded(d *renderer.Document) map[string]any {
	object := d.Object()
	field, hasData := Base64Fields[d.Head().Kind]
	data := maps.Clone(fieldpath.As[map[string]any](object, field))
	if !hasData || len(data) == 0 {
		return object
	}
	for name, value := range data {
		encoded, isText := value.(string)
		if decoded, err := base64.StdEncoding.DecodeString(encoded); isText && err == nil {
			data[name] = string(decoded)
		}
	}
	object = maps.Clone(object)
	object[field] = data
	return object
}
