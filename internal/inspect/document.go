package inspect

import (
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/trace"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

// InSubchart reports whether the document comes from a dependency of the chart.
func InSubchart(d *renderer.Document) bool {
	_, inner, _ := strings.Cut(d.Template, "/")
	return strings.HasPrefix(inner, "charts/")
}

// ChartVersions returns the version and appVersion of the document's chart, or nil if the chart is not available.
func ChartVersions(d *renderer.Document) []string {
	if !d.Rendered() {
		return nil
	}
	chart := d.Release().Index.Templates[d.Template].Component.Loaded
	return []string{chart.Version, chart.AppVersion}
}

// OverLimit reports whether a broken document has valid syntax but exceeds a limit, for example by nesting
// too deeply or by aliases that expand too much.
func OverLimit(d *renderer.Document) bool {
	if !d.Broken() {
		return false
	}
	tree, err := yamldoc.Parse(d.Text)
	if err != nil {
		return yamldoc.FindError(d.Text).Reason == yamldoc.NestedTooDeep // the parser has a limit of its own
	}
	_, _, err = tree.Decode()
	return err != nil
}

// Guess finds a field in the text of the document's template by matching keys. Use it when [renderer.Trace] cannot
// tell which template line printed the field. The result has no File if the template is not available.
func Guess(d *renderer.Document, path renderer.Path) renderer.Origin {
	origin := renderer.Origin{Approximate: true}
	if d.Release() == nil {
		return origin
	}
	file := d.Release().Index.File(d.Template)
	lines := yamldoc.ContentLines(file.Text)
	find := func(from, indent int, key, value string) int {
		first := -1
		for i := from; i < len(lines); i++ {
			if k, v := lines[i].Pair(); k == key && lines[i].KeyColumn > indent {
				if v == value || value == "" {
					return i
				} else if first < 0 {
					first = i
				}
			}
		}
		return first
	}
	at, indent := max(find(0, -1, "kind", d.Head().Kind), 0), -1
	from := max(at-1, 0)
	for i, step := range path {
		field, _ := path[:i+1].Get(d.Object())
		value, _ := fieldpath.Text(field)
		if found := find(from, indent, step.Key, value); !step.InList && found >= 0 {
			at, from, indent = found, found+1, lines[found].KeyColumn
		}
	}
	origin.Place = file.Line(1)
	if at < len(lines) {
		origin.Place = file.Range(lines[at].Start+lines[at].KeyColumn, lines[at].Start+len(lines[at].Text))
	}
	return origin
}

// Reparsed returns the helper outputs that the document's template parsed with fromYaml, as documents that
// can be traced. If such an output is not valid YAML, its content is silently missing from the document.
func Reparsed(d *renderer.Document) (outputs []*renderer.Document) {
	if d.Frame == nil {
		return nil
	}
	seen := map[*trace.Frame]bool{}
	for step := range d.Frame.Steps {
		if !step.Calls("fromYaml") && !step.Calls("fromYamlArray") {
			continue
		}
		for _, frame := range step.Sources() {
			if !seen[frame] && strings.Contains(frame.Output(), ":") {
				outputs = append(outputs, &renderer.Document{Template: d.Template, Text: frame.Output(), Frame: frame})
			}
			seen[frame] = true
		}
	}
	d.Release().Adopt(outputs)
	return outputs
}

// OffsetIn returns the offset in output, a result of [Reparsed], that a byte of the document d came from. It returns
// false if the byte did not come from output.
func OffsetIn(d *renderer.Document, output *renderer.Document, offset int) (int, bool) {
	if d.Frame == nil {
		return 0, false
	}
	for _, spot := range d.Frame.Route(d.Offset + offset) {
		if spot.Frame == output.Frame {
			return spot.Start + spot.Offset, true
		}
	}
	return 0, false
}
