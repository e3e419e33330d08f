package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A version is one version of an object, with the redactor that knows its secrets.
type version struct {
	*redact.Redactor
	document *renderer.Document
}

// present turns changes into what a report may show.
func (c Case) present(changes []*change, randomNames map[string]string) (shown []finding.Change) {
	var before, after []*renderer.Document
	for _, ch := range changes {
		if len(ch.fields) > 0 {
			before, after = append(before, cmp.Or(ch.Before, ch.After)), append(after, ch.After)
		}
	}
	if len(after) > 0 {
		before, after = c.Earlier.Redactor().Trace(before), c.Now.Redactor().Trace(after)
	}
	// visible holds, for each edit, the redacted values of the fields that it changes.
	visible := map[*edit]string{}
	for _, ch := range changes {
		s := finding.Change{Resource: c.resourceOf(ch.Transition, randomNames), Action: ch.action}
		s.Restarts = ch.restarts
		for _, effect := range ch.effects {
			s.Effects = append(s.Effects, c.Now.Redactor().Text(effect))
		}
		for _, f := range ch.fields {
			field := f.present(version{c.Earlier.Redactor(), before[0]}, version{c.Now.Redactor(), after[0]})
			s.Fields = append(s.Fields, field)
			for _, e := range f.causes {
				if len(e.values) == 1 && fieldpath.IsScalar(e.values[0].After) {
					visible[e] += fmt.Sprintln(field.Before, field.After)
				}
			}
		}
		if len(ch.fields) > 0 {
			before, after = before[1:], after[1:]
		}
		shown = append(shown, s)
	}
	for i, ch := range changes {
		all := ch.causes
		for n, f := range ch.fields {
			shown[i].Fields[n].Causes = c.describe(f.causes, visible)
			all = append(all, f.causes...)
		}
		shown[i].Causes = c.describe(all, visible)
	}
	return shown
}

func (c Case) resourceOf(t operation.Transition, randomNames map[string]string) finding.Resource {
	resource := finding.Resource(documentOf(t).Head())
	resource.Namespace = t.ID.Namespace
	resource.Name = cmp.Or(randomNames[resource.Name], resource.Name)
	if t.After == nil {
		return c.Earlier.Redactor().Resource(resource)
	}
	return c.Now.Redactor().Resource(resource)
}

// describe returns the distinct edits. It shows a value only if it is a boolean, or if a field shows it anyway.
func (c Case) describe(edits []*edit, visible map[*edit]string) (described []finding.Edit) {
	for _, e := range edits {
		shown := e.Edit
		if len(e.values) > 0 {
			shown.Text = c.Earlier.Redactor().Text(c.Now.Redactor().Text(e.Text))
		}
		isVisible := func(value any) bool {
			_, isBool := value.(bool)
			text := fieldpath.String(value)
			return isBool || text != "" && !strings.Contains(text, "\n") && strings.Contains(visible[e], text)
		}
		if len(e.values) == 1 && isVisible(e.values[0].Before) && isVisible(e.values[0].After) {
			shown.Text += fmt.Sprintf(": %v -> %v", e.values[0].Before, e.values[0].After)
		}
		offsets := e.blockLines
		if offsets == nil {
			offsets = []int{0}
		}
		for _, offset := range offsets {
			if shown.Line = e.Line + offset; !slices.Contains(described, shown) {
				described = append(described, shown)
			}
		}
	}
	return described
}

func (f field) present(earlier, now version) finding.FieldChange {
	shown := finding.FieldChange{Random: f.isRandom, Routine: f.routine(now.document)}
	if f.After == nil {
		shown.Path, shown.Name = f.spell(earlier, f.earlierPath)
	} else {
		shown.Path, shown.Name = f.spell(now, f.Path)
	}
	if f.isRandom {
		return shown
	}
	shown.Before = earlier.FieldValue(earlier.document, f.earlierPath, f.Before)
	shown.After = now.FieldValue(now.document, f.Path, f.After)
	// If one version is secret then so is the other, whose origin may not be known. A checksum may be that of a secret.
	if shown.Before == redact.Mask || shown.After == redact.Mask || shown.Routine == checksums {
		shown.Before, shown.After = masked(f.Before), masked(f.After)
	} else if !earlier.document.Rendered() && strings.Contains(fmt.Sprint(shown.After), redact.Mask) {
		shown.Before = masked(f.Before)
	}
	return shown
}

func masked(value any) any {
	if value == nil {
		return nil
	}
	return redact.Mask
}

// spell returns the path and the name of a field, without secret keys.
func (f field) spell(v version, path fieldpath.Path) (_, name string) {
	shown := slices.Clone(path)
	for i, step := range path {
		if !step.InList {
			shown[i].Key = v.Key(v.document, path[:i+1])
		}
		text := shown[i : i+1].String()
		if key := f.itemKeys[i]; key != "" {
			text = fmt.Sprintf("[%v]", v.FieldValue(v.document, path[:i+1].Child(key), f.name[i].Key))
		} else if i > 0 && !strings.HasPrefix(text, "[") {
			text = "." + text
		}
		name += text
	}
	return shown.String(), name
}

const checksums = "checksums"

var versionLabels = []string{"helm.sh/chart", "app.kubernetes.io/version", "chart"}

// routine names the kind of a change that is seldom worth reading, or returns "".
func (f field) routine(d *renderer.Document) string {
	parent, key := f.Path.Parent().Field(), f.Path.Field()
	switch {
	case parent == "labels" && slices.Contains(versionLabels, key):
		return "version labels"
	case parent == "annotations" && strings.Contains(strings.ToLower(key), "checksum"):
		return checksums
	case d.IsCRD() && len(f.Path) > 3 && f.Path[1].Key == "versions" && f.Path[3].Key == "schema":
		return "schema"
	}
	return ""
}
