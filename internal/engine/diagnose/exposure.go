package diagnose

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/redact"
	"helm-validate/renderer"
)

// exposure records, for redaction, where the text of a symptom's finding came from.
func (d *diagnosis) exposure(s *symptom, e explanation) finding.Exposure {
	x := finding.Exposure{InSecret: s.inSecret, Untraced: e.origin.Approximate || s.Remote}
	now, _ := s.Path.Get(s.Document.Object())
	before, _ := s.Path.Get(d.Checker.InstalledAs(s.Document))
	x.Inputs = append(x.Inputs, finding.Input{Value: scalarText(now), Forms: []string{scalarText(before)}})
	for _, c := range e.supply.sources {
		if !c.isName && (!s.AtKey || c.fit < nested) {
			x.Inputs = append(x.Inputs, finding.Input{
				Value: scalarText(c.value), Forms: []string{scalarText(now), scalarText(before)}, Flag: isFlag(c.setting), AtFault: true,
			})
		}
	}
	if e.origin.Approximate {
		return x
	}
	for _, line := range renderedLines(s.traced.Text, s.span.Start) {
		line.Start += len(s.traced.Text[line.Start:line.End]) - len(strings.TrimLeft(s.traced.Text[line.Start:line.End], " \t"))
		x.Inputs = append(x.Inputs, exposedInputs(s.traced.Release(), s.traced.Inputs(line))...)
	}
	// In a Secret, a line of the data can end up looking like a key.
	written := e.origin.File != nil && strings.HasPrefix(e.origin.Text(), s.text())
	if named := len(e.supply.sources) > 0 && e.supply.sources[0].fit >= identical; s.inSecret && s.AtKey && !written && !named {
		x.Texts = append(x.Texts, s.Path.Field())
	}
	return x
}

// exposureOfFailure is exposure for a message of Helm's, which may quote any value.
func (d *diagnosis) exposureOfFailure(failure *renderer.Failure) finding.Exposure {
	x := finding.Exposure{Untraced: true}
	if failure.Template != "" {
		x.InSecret = slices.ContainsFunc(append([]renderer.Place{failure.Origin.Place}, failure.Origin.Callers...),
			func(p renderer.Place) bool { return redact.MentionsSecret(p.File) })
		d.Checker.Panics.Survive(func() { x.Inputs = exposedInputs(d.Release, d.Release.Inputs(failure)) })
	}
	return x
}

func exposedInputs(release *renderer.Release, inputs []renderer.Input) (exposed []finding.Input) {
	for _, input := range inputs {
		value, _ := input.Key.Get(release.Values())
		if text, isScalar := fieldpath.Text(value); isScalar && !input.IsName {
			exposed = append(exposed, finding.Input{Value: text, Forms: []string{input.Printed}, Flag: isFlag(release.Setting(input.Key))})
		}
	}
	return exposed
}

// isFlag counts a reused value too, since Helm does not store how it was given.
func isFlag(setting renderer.Setting) bool {
	return setting.Setter == renderer.User && setting.Name.File == nil && !setting.MadeUp
}
