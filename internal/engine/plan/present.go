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

// present converts the changes to their form in the report, with secrets redacted.
func (c Case) present(changes []*change, randomNames map[string]string) []finding.Change {
	earlier, now := c.versions(changes)
	shown := make([]finding.Change, len(changes))
	// visible holds, for each edit, the redacted values of the fields that it changes.
	visible := map[*edit]string{}
	for i, ch := range changes {
		s := &shown[i]
		s.Resource = c.resourceOf(ch.Transition, randomNames)
		s.Action, s.Restarts, s.Pods = ch.action, ch.restarts, ch.pods
		for _, effect := range ch.effects {
			s.Effects = append(s.Effects, c.Now.Redactor().Text(effect))
		}
		for _, f := range ch.fields {
			field := f.present(earlier[ch], now[ch])
			s.Fields = append(s.Fields, field)
			for _, e := range f.causes {
				if len(e.values) == 1 && fieldpath.IsScalar(e.values[0].After) {
					visible[e] += fmt.Sprintln(field.Before, field.After)
				}
			}
		}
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

// versions returns the earlier and the new version of each updated object. Tracing, which finds the template and the
// values behind each field, costs more than rendering. So a document is traced only if the redactor cannot otherwise
// tell whether a text that the plan shows is secret.
func (c Case) versions(changes []*change) (earlier, now map[*change]*version) {
	earlier, now = map[*change]*version{}, map[*change]*version{}
	var doubtful []*version
	var documents []*renderer.Document
	add := func(ch *change, v *version, isEarlier bool) *version {
		if v.document.Rendered() && v.NeedsTrace(ch.shownParts(v.document, isEarlier)) {
			doubtful, documents = append(doubtful, v), append(documents, v.document)
		}
		return v
	}
	for _, ch := range changes {
		if len(ch.fields) > 0 {
			earlier[ch] = add(ch, &version{c.Earlier.Redactor(), cmp.Or(ch.Before, ch.After)}, true)
			now[ch] = add(ch, &version{c.Now.Redactor(), ch.After}, false)
		}
	}
	traced := map[*redact.Redactor][]*renderer.Document{}
	for i, d := range renderer.Trace(documents) {
		v := doubtful[i]
		v.document, traced[v.Redactor] = d, append(traced[v.Redactor], d)
	}
	for redactor, documents := range traced {
		redactor.AddSecretNames(documents)
	}
	return earlier, now
}

// shownParts returns the names, keys and values that a plan shows of one version of an object, unless they are secret.
func (ch *change) shownParts(d *renderer.Document, isEarlier bool) []any {
	parts := []any{d.Head().Name, d.Head().Namespace}
	for _, f := range ch.fields {
		for _, step := range f.name {
			parts = append(parts, step.Key)
		}
		switch isData := ch.ID.Kind == "Secret" && f.Path[0].Key == "data" && len(f.Path) > 1; {
		case isData, f.varies(), f.routine(d) == checksums: // these values are always hidden
		case isEarlier:
			parts = append(parts, f.Before)
		default:
			parts = append(parts, f.After)
		}
	}
	return parts
}

func (f field) varies() bool { return slices.Contains(f.causes, varyingCause) }

func (c Case) resourceOf(t operation.Transition, randomNames map[string]string) finding.Resource {
	resource := finding.Resource(documentOf(t).Head())
	resource.Namespace = t.ID.Namespace
	resource.Name = cmp.Or(randomNames[resource.Name], resource.Name)
	if t.After == nil {
		return c.Earlier.Redactor().Resource(resource)
	}
	return c.Now.Redactor().Resource(resource)
}

// describe returns the distinct edits as a report shows them. A value may be a secret, so an edit's text includes the
// old and the new value only if each is a boolean, or is still visible in a changed field after redaction.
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

// present returns a field with its secrets masked.
func (f field) present(earlier, now *version) finding.FieldChange {
	shown := finding.FieldChange{Random: f.varies(), Routine: f.routine(now.document)}
	if f.After == nil {
		shown.Path, shown.Name = f.spell(earlier, f.earlierPath)
	} else {
		shown.Path, shown.Name = f.spell(now, f.Path)
	}
	if f.varies() {
		return shown
	}
	shown.Before = earlier.FieldValue(earlier.document, f.earlierPath, f.Before)
	shown.After = now.FieldValue(now.document, f.Path, f.After)
	// If one value is secret, the other is too, even if its origin is not known. A checksum may be that of a secret.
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

// spell formats the path of a field in two ways, with secret keys masked: with list indexes, as in env[0], and with the
// names of list items, as in env[PORT].
func (f field) spell(v *version, path fieldpath.Path) (_, name string) {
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

// A report uses these words to summarise changes that are seldom worth reading.
const (
	checksums     = "checksums"
	versionLabels = "version labels"
)

// routine returns the words that sum up a change which is seldom worth reading. For other changes it returns "".
func (f field) routine(d *renderer.Document) string {
	parent, key := f.Path.Parent().Field(), f.Path.Field()
	switch {
	case parent == "labels" && slices.Contains([]string{"helm.sh/chart", "app.kubernetes.io/version", "chart"}, key):
		return versionLabels
	case parent == "annotations" && strings.Contains(strings.ToLower(key), "checksum"):
		return checksums
	case d.IsCRD() && len(f.Path) > 3 && f.Path[1].Key == "versions" && f.Path[3].Key == "schema":
		return "schema"
	}
	return ""
}
