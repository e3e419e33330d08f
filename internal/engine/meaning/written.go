package meaning

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer"
)

// AsWritten reports whether a difference only changes a scalar's type, so that the scalar now holds what its author
// wrote. For example, 3.10 may become "3.10" but not "3.1", and "010" may not become 8.
func AsWritten(d Difference) bool {
	before, wasScalar := fieldpath.Text(d.Before)
	after, isScalar := fieldpath.Text(d.After)
	if !wasScalar || !isScalar {
		return false
	}
	spellings := spellingsInValues(d.Old, d.Path)
	if _, isText := d.After.(string); isText {
		span := d.Old.Find(d.Path).Value
		printed := Unanchored(d.Old.Text[span.Start:span.End])
		isLost := func(spelling string) bool { return !strings.Contains(after, spelling) }
		return (after == printed || slices.Contains(spellings, after)) && !slices.ContainsFunc(spellings, isLost)
	}
	if _, isBoolean := d.After.(bool); isBoolean {
		return strings.EqualFold(before, after)
	}
	if !IsFileMode(d.Path) {
		return before == after && !slices.ContainsFunc(spellings, func(other string) bool { return other != after })
	}
	// People write file modes in octal, but YAML reads a number as octal only if it starts with a zero.
	return slices.ContainsFunc(append(spellings, before), func(written string) bool {
		mode, err := strconv.ParseInt(strings.TrimPrefix(written, "0o"), 8, 64)
		return err == nil && strconv.FormatInt(mode, 10) == after
	})
}

// IsFileMode reports whether a field holds the permissions of a file.
func IsFileMode(path renderer.Path) bool {
	return path.Field() == "mode" || path.Field() == "defaultMode"
}

// Unanchored returns the text of a plain scalar without its anchor.
func Unanchored(text string) string {
	if _, scalar, found := strings.Cut(text, " "); found && strings.HasPrefix(text, "&") {
		return strings.TrimSpace(scalar)
	}
	return text
}

// spellingsInValues returns the numbers and booleans printed in a field, as the values files spell them.
func spellingsInValues(d *renderer.Document, path renderer.Path) (spellings []string) {
	if !d.Rendered() {
		return nil
	}
	release, traced := d.Release(), renderer.Trace([]*renderer.Document{d})[0]
	span := traced.Find(path).Value
	field := path.At(traced.Object())
	for _, input := range traced.Inputs(span) {
		for inner, leaf := range fieldpath.Walk(input.Key.At(release.Values())) {
			text, isScalar := fieldpath.Text(leaf)
			if _, isText := leaf.(string); isText || !isScalar || input.IsName {
				continue
			}
			isPrinted := strings.Contains(traced.Text[span.Start:span.End], text)
			if len(inner) > 0 { // a map or a list is printed whole
				isPrinted = IsSameScalar(leaf, field) && (inner.Field() == "" || inner.Field() == path.Field())
			}
			if written := release.Setting(input.Key.Join(inner)).Value; isPrinted && written.File != nil {
				spellings = append(spellings, Unanchored(written.Text()))
			}
		}
	}
	return spellings
}

// IsSameScalar reports whether value equals field. Helm reads every number in a values file as a float.
func IsSameScalar(value, field any) bool {
	number, isNumber := value.(float64)
	return value == field || isNumber && field == any(int64(number))
}

// Respelt returns the Intended function for quoting a value. The only intended difference is that a string
// now has the value as the user spelt it, quoted or not, where it had the parsed value before. For example,
// "v3.1" may become "v3.10".
func Respelt(value any, spelling string) Intended {
	printed := fieldpath.String(value)
	same := strings.NewReplacer(
		`"`+spelling+`"`, printed, `'`+spelling+`'`, printed, spelling, printed,
		fmt.Sprintf("%%!s(%T=%s)", value, printed), printed, // how printf "%s" prints a non-string
	)
	return func(d Difference) bool {
		before, wasText := d.Before.(string)
		after, isText := d.After.(string)
		return wasText && isText && same.Replace(before) == same.Replace(after)
	}
}
