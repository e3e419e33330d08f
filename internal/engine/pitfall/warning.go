package pitfall

import (
	"slices"
	"strings"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A warning is what a check has to say. Its message and hint quote no private value.
type warning struct {
	rule, message, hint string
	// origin is in a template, and setting in the values. One may be missing.
	origin  renderer.Origin
	setting renderer.Setting
	// templateAtFault is set if there are both, and the template is the one to edit.
	templateAtFault bool
	// field is where the mistake shows, if it does.
	field field
	fix   renderer.Edit
	// evident is set if what the user wrote shows that they meant the fix.
	evident bool
}

// A field is a place in a rendered object.
type field struct {
	document *renderer.Document
	path     path
}

func (r *review) warn(w warning) {
	f := finding.Finding{Severity: finding.Warning, Rule: w.rule, Message: w.message, Hint: w.hint}
	f = diagnose.Placed(f, w.origin, w.setting, w.fix)
	f.Fix.Evident = w.evident && w.fix.File != nil
	if w.setting.Key == nil || w.templateAtFault {
		f.Cause = finding.Cause{Rule: w.rule, Location: f.Location, Value: f.Value}
	} else {
		f.Cause, f.Lead = finding.Cause{Rule: w.rule, Value: f.Value}, finding.ByValue
	}
	f.Inherited = w.setting.Setter == renderer.Subchart || w.setting.Setter == renderer.Nobody && r.inSubchart(w.origin.File)
	f.Exposure.InSecret = redact.MentionsSecret(w.origin.File) ||
		slices.ContainsFunc(w.origin.Callers, func(caller renderer.Place) bool { return redact.MentionsSecret(caller.File) })
	if d := w.field.document; d != nil {
		if r.Checker.Skips(d) {
			return
		}
		f.Path, f.Resource, f.Exposure.InSecret = w.field.path.String(), r.resourceOf(d), redact.HoldsSecret(d)
	}
	r.warnings = append(r.warnings, f)
}

// resourceOf names a document of any render as the report does.
func (r *review) resourceOf(d *renderer.Document) finding.Resource {
	head := d.Head()
	if judged := d.Among(r.Documents); judged != nil && judged.Head() == head {
		return r.Resource(judged)
	}
	return finding.Resource{APIVersion: head.APIVersion, Kind: head.Kind, Namespace: head.Namespace, Name: head.Name}
}

func (r *review) inSubchart(file *renderer.File) bool {
	for _, own := range r.Charts[0].Files {
		if own == file {
			return false
		}
	}
	return file != nil
}

// originOf places an action. It has no file for one in a text that was given to tpl.
func (r *review) originOf(site gotemplate.Site) renderer.Origin {
	for _, c := range r.Charts {
		if i := slices.Index(c.Templates, site.Template); i >= 0 {
			start, end := site.Bounds()
			return renderer.Origin{Place: renderer.Place{File: c.TemplateFiles[i], Start: start, End: end}}
		}
	}
	return renderer.Origin{}
}

// origin traces the occurrence of a text in the field that has so many before it. If the text
// is not there, as when it is encoded, it traces the field's value.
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
