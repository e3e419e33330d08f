package diagnose

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// exposure records, for redaction, where the text of a symptom's finding came from.
func (d *diagnosis) exposure(s *symptom, e explanation) finding.Exposure {
	field := finding.Field{Document: s.traced, Path: s.Path, Span: s.span}
	field.Lines = renderedLines(s.traced.Text, s.span.Start)
	field.Value, _ = s.Path.Get(s.Document.Object())
	field.Installed, _ = s.Path.Get(d.Checker.InstalledAs(s.Document))
	x := finding.Exposure{
		Field: field, InSecret: s.inSecret, Untraced: e.origin.Approximate || s.Remote, Release: s.traced.Release(),
	}
	if e.origin.File != nil {
		x.Source = e.origin.Written().Place
	}
	for _, c := range e.supply.sources {
		if !c.isName && (!s.AtKey || c.fit < nested) {
			x.Inputs = append(x.Inputs, finding.Input{Key: c.key, Value: scalarText(c.value), Flag: isFlag(c.setting)})
		}
	}
	return x
}

// exposureOfFailure is exposure for a message of Helm's or of the chart's, which may quote any value.
func (d *diagnosis) exposureOfFailure(failure *renderer.Failure) finding.Exposure {
	x := finding.Exposure{Untraced: true, Failure: failure, Release: d.Release}
	if failure.Origin.File != nil {
		x.Source = failure.Origin.Written().Place
	}
	if failure.Template == "" {
		return x
	}
	places := append([]renderer.Place{failure.Origin.Place}, failure.Origin.Callers...)
	x.InSecret = slices.ContainsFunc(places, func(p renderer.Place) bool { return redact.MentionsSecret(p.File) })
	d.Checker.Panics.Run(func() { x.Inputs = exposedInputs(d.Release, inspect.FailureInputs(d.Release, failure)) })
	return x
}

func exposedInputs(release *renderer.Release, inputs []renderer.Input) (exposed []finding.Input) {
	for _, input := range inputs {
		if !input.IsName {
			value, _ := input.Key.Get(release.Values())
			text, _ := fieldpath.Text(value)
			fromFlag := isFlag(release.Setting(input.Key))
			exposed = append(exposed, finding.Input{Key: input.Key, Value: text, Flag: fromFlag})
		}
	}
	return exposed
}

// isFlag counts a reused value too, since Helm does not store how it was given.
func isFlag(setting renderer.Setting) bool {
	return setting.Setter == renderer.User && setting.Name.File == nil && !setting.MadeUp
}
