package renderer

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/trace"
	"helm-validate/internal/chartindex"
)

// failFast returns a map with just one source that does not parse, so that Helm fails without first parsing
// half the chart. If all the sources parse, it returns them all. It checks only after a reload, when most
// templates are already parsed.
func (r *Release) failFast(sources map[string]string) map[string]string {
	if r.Index.Reloaded {
		for _, name := range slices.Sorted(maps.Keys(sources)) {
			if _, err := r.Index.Templates[name].Trees(); err != nil {
				return map[string]string{name: sources[name]}
			}
		}
	}
	return sources
}

// renderPastFailures reports each template that fails, and renders the others.
func (r *Release) renderPastFailures(cause error) Output {
	r.hasFailed.Store(true)
	var syntax []*Failure
	if strings.HasPrefix(cause.Error(), "parse error") {
		r.parseError.Store(&cause)
		parsed := r.parsable()
		if syntax = parsed.failures; parsed.rendered != nil && len(syntax) > 0 {
			return Output{r.documents(parsed.rendered), slices.Clone(syntax)}
		}
	}
	traced := r.outputOf(r.trace(nil))
	output := Output{Documents: traced.Documents, Failures: slices.Clone(syntax)}
	for _, failure := range traced.Failures {
		// After a syntax error, a helper that seems to be unknown may be defined in the broken file.
		if len(syntax) == 0 || failure.Explanation.Class != gotemplate.UnknownHelper {
			output.Failures = append(output.Failures, failure)
		}
	}
	if len(output.Failures) == 0 { // the engine failed, so report that even if the traced render passed
		output.Failures = []*Failure{r.untracedFailure(cause)}
	}
	return output
}

// untracedFailure describes an error of the engine from its text alone.
func (r *Release) untracedFailure(err error) *Failure {
	chain := gotemplate.ParseError(err.Error())
	failure := chartFailure(r.Index, nil, gotemplate.Explain(chain.Reason).Message(), "")
	failure.Rule, failure.Origin.Approximate = TemplateError, true
	for _, link := range chain.Stack {
		if file := r.Index.File(link.Template); file != nil {
			failure.Origin = Origin{Place: file.Line(link.Line)}
		}
	}
	return failure
}

// A parseResult has the templates that parse, and a failure for each of the others.
type parseResult struct {
	sources  map[string]string
	failures []*Failure
	// rendered is the output of the sources, or nil if one of them fails.
	rendered map[string]string
}

// findSyntaxErrors removes one broken file after another until the rest parse. It needs the engine for this,
// because only the engine knows which functions exist, and the engine stops at the first error.
func (r *Release) findSyntaxErrors() parseResult {
	sources := r.sources()
	var failures []*Failure
	var rendered map[string]string
	for err := *r.parseError.Load(); ; rendered, err = r.render(sources, r.Values()) {
		if err == nil {
			return parseResult{sources, failures, rendered}
		} else if !strings.HasPrefix(err.Error(), "parse error at") {
			return parseResult{sources: sources, failures: failures}
		}
		chain := gotemplate.ParseError(err.Error())
		if sources[chain.Innermost().Template] == "" {
			return parseResult{failures: append(failures, r.untracedFailure(err))}
		}
		t := r.Index.Templates[chain.Innermost().Template]
		// Helm truncates its message at ": ", so prefer our own parser's. An unknown function is the
		// exception, because only Helm's parser detects it.
		if _, own := t.Trees(); own != nil && !strings.HasPrefix(chain.Reason, "function ") {
			chain = gotemplate.ParseError(own.Error())
		}
		failures = append(failures, syntaxFailure(t, chain))
		delete(sources, t.Name)
	}
}

func syntaxFailure(t *chartindex.Template, chain gotemplate.EngineError) *Failure {
	line, reason := gotemplate.StartLine(chain.Innermost().Line, chain.Reason)
	place := t.File.Line(line)
	if start := gotemplate.MissingBraces(t.Text, place.Start); start >= 0 {
		lineEnd := t.File.Range(start, start).Line().End
		place, reason = t.File.Range(start, lineEnd), "unclosed action"
	}
	place.Start += max(strings.Index(place.Text(), "{{"), 0)
	failure := &Failure{Rule: TemplateSyntax, Template: t.Name, Origin: Origin{Place: place}}
	failure.describe(gotemplate.Explain(reason))
	if failure.Explanation.Class == gotemplate.NoEnd {
		if start, end, certain := gotemplate.MissingEnd(t.Text); end > 0 {
			failure.Origin = Origin{Place: t.File.Range(start, end), Approximate: !certain}
		}
	}
	return failure
}

func (f *Failure) describe(explanation gotemplate.Explanation) {
	f.Explanation = explanation
	f.Message, f.Hint = explanation.Message(), explanation.Hint()
}

// executionFailure describes an error that the engine returned while it ran a step of a template.
func (r *Release) executionFailure(template string, step *trace.Step, err error) *Failure {
	if endless, is := errors.AsType[endlessError](err); is {
		return endless.failure()
	}
	chain := gotemplate.ParseError(err.Error())
	failure := &Failure{Rule: TemplateError, Template: template, Stack: step.Stack()}
	failure.Origin = r.Index.OriginOf(failure.Stack)
	if chain.Refused {
		failure.Rule, failure.Message = ChartRefusal, strings.TrimSpace(chain.Reason)
		return failure
	}
	_, reason := gotemplate.StartLine(0, chain.Reason)
	explanation := gotemplate.Explain(reason)
	failure.Expression = chain.Innermost().Expression
	node := step.Node
	if action := chain.TplAction(); action != "" {
		r.placeInTplText(failure, chain.TplText, action)
		node = gotemplate.FirstNode(action)
	}
	failure.Call = gotemplate.FailingCall(node, failure.Expression, explanation.Function)
	explanation.Function = cmp.Or(explanation.Function, failure.Call.Function)
	failure.describe(explanation)
	at := strings.Index(failure.Origin.Text(), failure.Expression)
	if at >= 0 && failure.Expression != "" && failure.Key == nil {
		failure.Origin.Start += at
		failure.Origin.End = failure.Origin.Start + len(failure.Expression)
	}
	return failure
}

// placeInTplText finds the value or the file in which a failing action is written. Helm's error only quotes the text
// that was passed to tpl, which may have come through toYaml or from another tpl.
func (r *Release) placeInTplText(f *Failure, text, action string) {
	f.TplAction = action
	inputs := r.Index.Inputs(f.Stack, "", r.Values())
	best := 0
	// consider reports whether a text is a better candidate than all the earlier ones.
	consider := func(candidate string, isInput bool) bool {
		score := 1
		if candidate == text {
			score++
		} else if !strings.Contains(candidate, action) {
			return false
		}
		if isInput {
			score += 2
		}
		better := score > best
		best = max(best, score)
		return better
	}
	for key, value := range fieldpath.Walk(r.Values()) {
		covers := func(in chartindex.Input) bool { return key.Within(in.Key) }
		if written, isText := value.(string); isText && strings.Contains(written, "{{") &&
			consider(written, slices.ContainsFunc(inputs, covers)) {
			f.Key = key
		}
	}
	call, files := f.Origin, r.Index.Templates[f.Template].Component.Files
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		at := strings.Index(file.Text, action)
		if at >= 0 && chartindex.MayGoToTpl(name) && consider(file.Text, strings.Contains(call.Text(), name)) {
			f.Key = nil
			f.Origin.Place = file.Range(at, at+len(action))
			f.Origin.Callers = append([]Place{call.Place}, call.Callers...)
		}
	}
}
