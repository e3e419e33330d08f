package diagnose

import (
	"maps"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/renderer"
)

// value returns the release's value for key, or nil.
func (d *diagnosis) value(key renderer.Path) any { return valueAt(d.Release.Values(), key) }

func (d *diagnosis) setter(key renderer.Path) renderer.Setter { return d.Release.Setting(key).Setter }

// valueAt returns the value at path, or nil if there is none.
func valueAt(document any, path renderer.Path) any {
	return path.At(document)
}

// withValue returns a copy of values in which key is set to value.
func withValue(values map[string]any, key renderer.Path, value any) map[string]any {
	return fieldpath.As[map[string]any](key.With(values, value))
}

func has(d *renderer.Document, path renderer.Path) bool {
	_, present := path.Get(d.Object())
	return present
}

func isScalar(value any) bool {
	_, ok := fieldpath.Text(value)
	return ok
}

// scalarText returns the text of a scalar, or "" for any other value.
func scalarText(value any) string {
	return fieldpath.String(value)
}

// similarKey returns the key of the map fields that word is probably a typo of, or "".
func similarKey(fields any, word string) (key string, certain bool) {
	return spelling.Suggest(word, maps.Keys(fieldpath.As[map[string]any](fields)))
}
