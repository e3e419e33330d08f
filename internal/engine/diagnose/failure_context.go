package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/finding"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// This file explains failures whose cause is not the failing action itself, but its line, its caller or the cluster.

// explainComment replaces the hint for an action that fails inside a YAML comment, since its author probably thought
// that the comment disabled it.
func explainComment(failure *renderer.Failure, f *finding.Finding) {
	origin := failure.Origin
	if origin.File == nil || failure.Rule != renderer.TemplateError || failure.Key != nil {
		return
	}
	if strings.HasPrefix(strings.TrimSpace(origin.File.Text[origin.Line().Start:origin.Start]), "#") {
		f.Hint = "a YAML comment does not stop an action; remove the line, or put it in {{/* a template comment */}}"
		f.Lead, f.Fix = "", finding.Fix{}
	}
}

// explainIncompleteDict explains a helper that reads a built-in object, such as .Release, from a dict that its caller
// built without it. It moves the finding to that call, and reports whether its explanation applies.
func (d *diagnosis) explainIncompleteDict(failure *renderer.Failure, f *finding.Finding) bool {
	object := builtInObject(strings.TrimPrefix(failure.Expression, "$"))
	if object == "" || failure.TplAction != "" || failure.Stack == nil {
		return false
	}
	// If range or with has changed the dot inside the helper, the call is not at fault.
	if !d.Release.Index.AnalysisFor(failure.Stack).LacksField(failure.Stack, object) {
		return false
	}
	for i := 1; i < len(failure.Stack); i++ {
		isDict := func(word parse.Node) bool { return word.String() == "dict" }
		if !slices.ContainsFunc(gotemplate.Words(failure.Stack[i].Node), isDict) {
			continue
		}
		f.Message = fmt.Sprintf("the dict in this call has no %s, and the helper reads %s at %s",
			object, failure.Expression, f.Location)
		f.Hint = fmt.Sprintf(`add "%s" $.%[1]s to the dict`, object)
		f.Callers = nil
		place(f, d.Release.Index.OriginOf(failure.Stack[i:]))
		return true
	}
	return false
}

// explainMissingAPI gives a hint for a chart that refuses to render because an API seems to be missing. Without a
// cluster, every custom API seems to be missing.
func (d *diagnosis) explainMissingAPI(failure *renderer.Failure, f *finding.Finding) {
	if failure.Stack == nil || d.Release.Options.ExactVersion {
		return
	}
	for _, api := range slices.Compact(slices.Sorted(slices.Values(d.Release.Index.AnalysisFor(failure.Stack).APIs))) {
		isServed := slices.Contains(d.Release.Options.APIVersions, api)
		if isServed || strings.Contains(api, flow.Any) || d.trials.exhausted() {
			continue
		}
		d.trials.chargeRender(d.Release, failure.Template)
		release, err := rerender.WithAll(d.Release, nil, []string{api})
		if err == nil && rerender.GetsPast(release, failure, renderer.Change{}) {
			f.Hint = fmt.Sprintf("if your cluster serves %s, pass --api-versions %[1]s, or --cluster", api)
			return
		}
	}
}
