package finding

import (
	"cmp"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer"
)

// LocationOf returns the line and column of a place, in the file that the user wrote.
// It returns the zero Location if the place has no file.
func LocationOf(p renderer.Place) Location {
	if p.File == nil {
		return Location{}
	}
	p = p.Written().Place
	line, column := p.Position()
	return Location{File: p.File.Path, Line: line, Column: column}
}

// ValueOf returns the key of a setting, and the file or flag that sets it.
func ValueOf(setting renderer.Setting) Value {
	outer := setting.Key
	if i := slices.IndexFunc(outer, func(step fieldpath.Step) bool { return step.InList }); i >= 0 {
		outer = outer[:i]
	}
	return Value{
		Key: setting.Key.String(), OuterKey: outer.String(),
		Location: LocationOf(setting.Line()), Flag: setting.Flag, Revision: setting.Revision,
	}
}

// A PlacedError is an error at a known location that stops a job from being checked,
// such as a mistake in the configuration file.
type PlacedError struct {
	Location Location
	Text     string
}

func (e *PlacedError) Error() string { return e.Location.String() + ": " + e.Text }

// SyntaxError returns a [PlacedError] that says where and why a document is not valid YAML.
func SyntaxError(d *renderer.Document) error {
	offset, reason := d.Defect()
	at := LocationOf(d.Origin(renderer.Span{Start: offset, End: offset}).Place)
	return &PlacedError{Location: cmp.Or(at, Location{File: d.Template}), Text: "invalid YAML: " + reason}
}
