package renderer

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/gotemplate"
	"helm-validate/renderer/internal/trace"
)

var (
	parseError = regexp.MustCompile(`^(?:parse error at \(|template: )(.+?):(\d+)\)?: ((?s).*)`)
	// refusal is what the engines make of required and fail.
	refusal = regexp.MustCompile(`(?s)^execution error at \(.*?\): (.*)`)
	// innermost takes the last link of the chain of calls, in either engine's layout.
	innermost = regexp.MustCompile(`(?s).*executing "[^"]*" at <(.*?)>:\s+(.*)`)
	// tplSyntax drops the value that the engine quotes.
	tplSyntax = regexp.MustCompile(`(?s)^error calling tpl:.*(?:template: )?gotpl:\d+:?\s+(.*)`)
)

// renderPastFailures reports each template that fails, and renders the others.
func (r *Release) renderPastFailures(cause error) Output {
	var syntax []*Failure
	if strings.HasPrefix(cause.Error(), "parse error") {
		r.unparsable.Store(true)
		_, syntax = r.parsable()
	}
	output := Output{Failures: slices.Clone(syntax)}
	files, _ := r.trace(nil)
	traced := r.outputOf(files)
	output.Documents = traced.Documents
	for _, failure := range traced.Failures {
		if len(syntax) == 0 || gotemplate.UnknownHelper(failure.Message) == "" { // else the helper may be in a broken file
			output.Failures = append(output.Failures, failure)
		}
	}
	if len(output.Failures) == 0 { // the verdict is the engine's, whatever tracing finds
		failure := r.chart.failure(nil, cause.Error(), "")
		failure.Rule, failure.Origin.Approximate = TemplateError, true
		output.Failures = []*Failure{failure}
	}
	return output
}

// findSyntaxErrors returns the templates that parse, and a failure for each of the others.
// The engine stops at the first, and only the engine knows which functions there are.
func (r *Release) findSyntaxErrors() (map[string]string, []*Failure) {
	sources := r.sources()
	var failures []*Failure
	for {
		_, err := r.render(sources, r.Values())
		if err == nil || !strings.HasPrefix(err.Error(), "parse error at") {
			return sources, failures
		}
		parts := parseError.FindStringSubmatch(err.Error())
		if parts == nil || sources[parts[1]] == "" {
			return nil, append(failures, r.chart.failure(nil, err.Error(), ""))
		}
		t := r.chart.templates[parts[1]]
		if _, own := t.Trees(); own != nil && parseError.MatchString(own.Error()) {
			parts = parseError.FindStringSubmatch(own.Error()) // Helm cuts the message short
		}
		line, _ := strconv.Atoi(parts[2])
		failures = append(failures, syntaxFailure(t, line, parts[3]))
		delete(sources, t.Name)
	}
}

var startedAt = regexp.MustCompile(` (?:in action )?started at .*:(\d+)$`)

func syntaxFailure(t *template, line int, reason string) *Failure {
	if start := startedAt.FindStringSubmatch(reason); start != nil {
		line, _ = strconv.Atoi(start[1])
		reason = strings.TrimSuffix(reason, start[0])
	}
	place := t.file.Line(line)
	place.Start += max(strings.Index(place.Text(), "{{"), 0)
	failure := &Failure{Rule: TemplateSyntax, Template: t.Name, Message: reason, Origin: Origin{Place: place}}
	if reason == "unexpected EOF" {
		if start, end, certain := gotemplate.Unclosed(t.Text); end > 0 {
			failure.Message, failure.Hint = "this block has no {{ end }}", "add {{- end }} where it should stop"
			failure.Origin = Origin{Place: Place{t.file, start, end}, Approximate: !certain}
		}
	}
	return failure
}

func (r *Release) executionFailure(template string, step *trace.Step, err error) *Failure {
	if endless, is := errors.AsType[endlessError](err); is {
		return endless.failure()
	}
	failure := &Failure{Rule: TemplateError, Template: template, Message: err.Error(), stack: step.Stack()}
	failure.Origin = r.originOf(failure.stack)
	if parts := refusal.FindStringSubmatch(err.Error()); parts != nil {
		failure.Rule, failure.Message = ChartRefusal, strings.TrimSpace(parts[1])
	} else if parts := innermost.FindStringSubmatch(err.Error()); parts != nil {
		failure.Expression, failure.Message = parts[1], strings.Join(strings.Fields(parts[2]), " ")
		if syntax := tplSyntax.FindStringSubmatch(failure.Message); syntax != nil {
			failure.Message = "the text given to tpl is not a template: " + syntax[1]
		}
		if at := strings.Index(failure.Origin.Text(), failure.Expression); at >= 0 {
			failure.Origin.Start += at
			failure.Origin.End = failure.Origin.Start + len(failure.Expression)
		}
	}
	return failure
}
