package diagnose

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// exposure records where the text in a problem's finding came from, so that secrets can be redacted.
func (d *diagnosis) exposure(lp *locatedProblem, e explanation) finding.Exposure {
	field := finding.Field{
		Document: lp.traced, Path: lp.Path, Span: lp.span, Lines: renderedLines(lp.traced.Text, lp.span.Start),
		Value: lp.Path.At(lp.Document.Object()), Installed: lp.Path.At(d.Checker.InstalledAs(lp.Document)),
	}
	x := finding.Exposure{
		Field: field, InSecret: lp.inSecret, Untraced: e.origin.Approximate || lp.Remote, Release: lp.traced.Release(),
	}
	if e.origin.File != nil {
		x.Source = e.origin.Written().Place
	}
	for _, s := range e.from.sources {
		if !s.isName && (!lp.AtKey || s.fit < nested) {
			x.Inputs = append(x.Inputs, s.input())
		}
	}
	return x
}

// exposureOfFailure is like exposure, for an error message from Helm or the chart, which may quote any value.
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
	d.Checker.Panics.Run(func() {
		for _, input := range inspect.FailureInputs(d.Release, failure) {
			if !input.IsName {
				x.Inputs = append(x.Inputs, newSource(d.Release, input.Key, unset).input())
			}
		}
	})
	if failure.Key != nil { // tpl failed on this value, which may be a password that happens to contain {{
		x.Inputs = append(x.Inputs, finding.Input{
			Value: fieldpath.As[string](d.value(failure.Key)),
			Forms: []string{failure.Expression, failure.Explanation.Name},
			Flag:  redact.IsFromFlag(d.Release.Setting(failure.Key)),
		})
	}
	return x
}

func (s source) input() finding.Input {
	return finding.Input{Key: s.key, Value: fieldpath.String(s.value), Flag: redact.IsFromFlag(s.setting)}
}
