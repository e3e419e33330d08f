package pitfall

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A warning is the result of a check, before it becomes a finding. Its message and hint must not quote secrets.
type warning struct {
	rule, message, hint string
	// origin is the place in a template, and setting the place in the values. Either may be missing.
	origin  renderer.Origin
	setting renderer.Setting
	// templateAtFault is set if the warning has both an origin and a setting, and the template is the one to edit.
	templateAtFault bool
	// field is where the mistake appears in the output, if it does.
	field field
	// fix is an edit that corrects the mistake. It is set only if there is no doubt about what the user meant.
	fix textfile.Edit
}

// A field is a place in a rendered object.
type field struct {
	document *renderer.Document
	path     path
}

// warn records a warning as a finding, unless the user has excluded its resource from the checks.
func (r *review) warn(w warning) {
	f := finding.Finding{Severity: finding.Warning, Rule: w.rule, Message: w.message, Hint: w.hint}
	f = diagnose.Placed(f, w.origin, w.setting, w.fix)
	f.Fix.Automatic = w.fix.File != nil
	if w.setting.Key == nil || w.templateAtFault {
		f.Cause = finding.Cause{Rule: w.rule, Location: f.Location, Value: f.Value}
	} else {
		f.Cause, f.Lead = finding.Cause{Rule: w.rule, Value: f.Value}, finding.ByValue
	}
	f.Inherited = w.setting.Setter == renderer.Subchart ||
		w.setting.Setter == renderer.Nobody && r.inSubchart(w.origin.File)
	inSecret := func(caller renderer.Place) bool { return redact.MentionsSecret(caller.File) }
	f.Exposure.InSecret = inSecret(w.origin.Place) || slices.ContainsFunc(w.origin.Callers, inSecret)
	if d := w.field.document; d != nil {
		if r.Checker.Skips(d) {
			return
		}
		f.Path, f.Resource = w.field.path.String(), r.resourceOf(d)
		f.Exposure.InSecret = redact.HoldsSecret(d)
	}
	r.warnings = append(r.warnings, f)
}

// resourceOf returns the name that the report uses for a document, which may come from a trial render.
func (r *review) resourceOf(d *renderer.Document) finding.Resource {
	head := d.Head()
	if judged := d.Among(r.Documents); judged != nil && judged.Head() == head {
		return r.Resource(judged)
	}
	return finding.Resource{APIVersion: head.APIVersion, Kind: head.Kind, Namespace: head.Namespace, Name: head.Name}
}

func (r *review) inSubchart(file *renderer.File) bool {
	return file != nil && !slices.Contains(slices.Collect(maps.Values(r.Charts[0].Files)), file)
}

// originOf returns the place of an action. The place has no file if the action is in text passed to tpl.
func (r *review) originOf(site gotemplate.Site) renderer.Origin {
	for _, c := range r.Charts {
		if i := slices.Index(c.Templates, site.Template); i >= 0 {
			start, end := site.Bounds()
			return renderer.Origin{Place: renderer.Place{File: c.TemplateFiles[i], Start: start, End: end}}
		}
	}
	return renderer.Origin{}
}

// origin returns the template text that printed an occurrence of text in the field. before is the number of earlier
// occurrences to skip. If text is not there, as when it is encoded, it returns the origin of the whole value.
func (f field) origin(text string, before int) renderer.Origin {
	traced := renderer.Trace([]*renderer.Document{f.document})[0]
	entry := traced.Find(f.path)
	span := entry.Value
	if span.End == 0 {
		return traced.Origin(entry.Key)
	}
	pieces := strings.SplitAfterN(traced.Text[span.Start:span.End], text, before+2)
	if text != "" && len(pieces) == before+2 {
		span.End -= len(pieces[before+1])
		span.Start = span.End - len(text)
	}
	return traced.Origin(span)
}

// join combines the other findings with this package's warnings, and keeps one for each mistake. An error wins
// over our warning, and our warning wins over a warning that only saw the output.
func join(findings, warnings []finding.Finding) []finding.Finding {
	if len(warnings) == 0 {
		return findings
	}
	explainByLists(findings, warnings)
	return append(withoutExplained(findings, warnings), withoutRepeats(warnings, findings)...)
}

// withoutUnusedInFailures drops the warning about an unused value if a failing action tries to read that value. The
// failure already reports the mistake.
func withoutUnusedInFailures(findings []finding.Finding, failures []*renderer.Failure) []finding.Finding {
	for _, failure := range failures {
		if _, read, found := strings.Cut(failure.Expression, ".Values."); found {
			findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
				key := "." + f.Value.Key + "."
				overlaps := strings.Contains(key, "."+read+".") || strings.HasPrefix("."+read+".", key)
				return f.Rule == rule.UnusedValue && overlaps
			})
		}
	}
	return findings
}

// explainByLists handles errors about a field that was lost because a list was replaced. It points each such error at
// the value that replaced the list.
func explainByLists(findings, warnings []finding.Finding) {
	replaced := map[string]finding.Finding{}
	for _, w := range warnings {
		if w.Rule == rule.ReplacedList {
			replaced[w.Value.Key] = w
		}
	}
	for i, f := range findings {
		w, inList := replaced[f.Value.OuterKey]
		isGiven := f.Value.Flag == w.Value.Flag && f.Value.File == w.Value.File
		if inList && !isGiven && f.Severity == finding.Error {
			findings[i].Value, findings[i].Hint = w.Value, w.Message+": "+w.Hint
		}
	}
}

// withoutExplained drops the findings whose cause one of the warnings explains better.
func withoutExplained(findings, warnings []finding.Finding) []finding.Finding {
	respelt, explained := map[finding.Value]bool{}, map[reportedField]bool{}
	for _, w := range warnings {
		respelt[w.Value] = respelt[w.Value] || w.Rule == rule.ChangedSpelling
		if w.Path != "" && rule.Has(w.Rule, rule.AboutNotation) {
			explained[reportedField{w.Resource, w.Path}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return f.Rule == rule.UnusedValue && respelt[f.Value] ||
			rule.Has(f.Rule, rule.AboutNotation) && explained[reportedField{f.Resource, f.Path}]
	})
}

// A reportedField identifies the field that a finding is about.
type reportedField struct {
	resource finding.Resource
	path     string
}

// withoutRepeats drops the warnings about a key or a line that already has an error.
func withoutRepeats(warnings, findings []finding.Finding) []finding.Finding {
	lineOf := func(f finding.Finding) finding.Location {
		return finding.Location{File: f.Location.File, Line: f.Location.Line}
	}
	keys, lines, unused := map[string]bool{}, map[finding.Location]bool{}, map[string]bool{}
	for _, f := range findings {
		if f.Severity == finding.Error {
			keys[f.Value.Key], keys[f.Value.OuterKey] = f.Value.Key != "", f.Value.Key != ""
			lines[lineOf(f)] = f.Location.File != ""
		} else if f.Rule == rule.UnusedValue {
			unused[f.Value.Key] = true
		}
	}
	return slices.DeleteFunc(warnings, func(w finding.Finding) bool {
		// If the user sets the mismatched key too, the unused-value warning points at their own file, so keep that.
		return keys[w.Value.Key] || lines[lineOf(w)] || w.Rule == rule.MismatchedValue && unused[w.Value.Key]
	})
}
