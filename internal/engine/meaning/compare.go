package meaning

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer"
)

// A Difference is a field that differs between two renders. Its Path is empty if a whole object is added or
// removed, or if one of the two documents does not parse.
type Difference struct {
	// Old is nil for an added object, and New for a removed one.
	Old, New *renderer.Document
	Path     renderer.Path
	// Before and After are nil for an absent field. Base64 data is decoded.
	Before, After any
}

// Compare returns the differences between two renders. It ignores checksums.
func Compare(before, after []*renderer.Document) (differences []Difference) {
	olds, news := ByTemplate(before), ByTemplate(after)
	paired := map[*renderer.Document]bool{}
	seen := map[string]int{}
	for _, old := range before {
		candidates := news[old.Template]
		// A change to a value can rename objects, so pair them by position if their number is unchanged.
		i := seen[old.Template]
		seen[old.Template]++
		if len(candidates) != len(olds[old.Template]) {
			isSame := func(d *renderer.Document) bool { return !paired[d] && d.Head() == old.Head() }
			i = slices.IndexFunc(candidates, isSame)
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

// ByTemplate groups documents by the name of their template.
func ByTemplate(documents []*renderer.Document) map[string][]*renderer.Document {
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

// IsChecksum reports whether a value looks like a hexadecimal digest.
func IsChecksum(value any) bool { return checksum.MatchString(fieldpath.As[string](value)) }

// Base64Fields maps a kind to its field that holds base64 data.
var Base64Fields = map[string]string{"Secret": "data", "ConfigMap": "binaryData"}

// DecodedText returns the printable text that a base64 string encodes, or "" if it encodes none. That distinguishes
// cGFzcw== from a word such as changeme, which is also valid base64.
func DecodedText(encoded string) string {
	decoded, err := base64.StdEncoding.Strict().DecodeString(encoded)
	if err != nil || slices.ContainsFunc(decoded, func(b byte) bool { return b > '~' || b < ' ' && b != '\n' }) {
		return ""
	}
	return string(decoded)
}

// Decoded returns a document's object with its base64 data decoded. Invalid base64 is left as it is.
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
