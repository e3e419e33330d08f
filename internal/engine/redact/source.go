package redact

import (
	"path"
	"regexp"
	"strings"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// This file hides secrets in the lines of templates and manifests, and keeps their structure.

var (
	// linePrefix matches the indent and the key of a line.
	linePrefix = regexp.MustCompile(`^[\s-]*(?:[\w./-]+:(?:\s+|$))?`)
	// literal matches a string in an action. If the string is a helper's name or the message of required or fail, the
	// match also includes the function's name.
	literal = regexp.MustCompile(`(?:\b(?:include|template|define|required|fail) +(?:\(printf +)?)?` +
		`(?:"(?:\\.|[^"\\])*"|` + "`[^`]*`)")
)

// snippet returns the lines of a finding's snippet that are known not to be secret, with the
// secrets in the line at fault masked.
func (x *findingRedactor) snippet(s finding.Snippet) finding.Snippet {
	source := x.Source
	if source.File == nil || len(s.Lines) == 0 {
		return finding.Snippet{}
	}
	last := len(s.Lines) - 1
	atFault, isShown := x.sourceLine(source.Line())
	if !isShown {
		return finding.Snippet{}
	}
	if atFault != s.Lines[last] { // the old offsets mean nothing now, so mark the whole value
		s.From, s.To = min(s.From, len(linePrefix.FindString(atFault))), len(atFault)
	}
	lines := []string{atFault}
	if number, _ := source.Position(); last > 0 && x.isPublicContext(source.File.Line(number-1)) {
		lines = []string{s.Lines[0], atFault}
	}
	s.Lines = lines
	return s
}

// sourceLine returns a line with its secrets masked. A line of values is not shown at all.
func (x *findingRedactor) sourceLine(at renderer.Place) (text string, isShown bool) {
	text = at.Text()
	l := x.lineAt(at.File.Text, at.Start)
	isChartFile := x.isChartFile(at.File)
	switch {
	case l.isValues(), !isChartFile && !l.isInManifest() && !isKustomization(at.File):
		return "", false
	case l.mayBeSecretData(), x.inSecretData && !l.isHeader(), x.isMisplaced && l.declaresRelease():
		text = l.masked()
		if !isChartFile { // the key may be a secret too
			text = mask(text, x.keys.find(text), x.find(text))
		}
		return text, true
	case isChartFile:
		return changeLiterals(text, func(literal string) string { return mask(literal, x.known.find(literal)) }), true
	}
	fragments := x.findInOutput(x.Field.Document, text)
	return mask(text, x.find(text), x.texts.find(text), findPasswords(text), fragments), true
}

// isPublicContext reports whether the line above the one at fault can be shown as it is. The report does not need that
// line, so it is left out if there is any doubt.
func (x *findingRedactor) isPublicContext(at renderer.Place) bool {
	text, isShown := x.sourceLine(at)
	if !isShown || text != at.Text() || x.Reveals(text) {
		return false
	}
	if x.isChartFile(at.File) {
		return !x.InSecret || maskAction(text) == text
	}
	l := x.lineAt(at.File.Text, at.Start)
	if text == linePrefix.FindString(text) {
		return true // it is only a key
	}
	// Hide a ConfigMap's data, which another job may read as Helm values, and the value of an environment variable,
	// which may be a password.
	return !l.declaresRelease() && !l.isUnder(dataKey) && !patchValue.MatchString(text)
}

// isChartFile reports whether a file is a template, or another file of a chart that holds no values.
func (r *Redactor) isChartFile(file *renderer.File) bool {
	name := path.Base(file.Path)
	// A tool such as kustomize may have rendered a chart that the job does not know.
	isTemplate := strings.Contains(file.Path, "templates/") && strings.Contains(file.Text, "{{")
	return r.chart().files[file] || isTemplate || name == "Chart.yaml" || name == "values.schema.json"
}

func isKustomization(file *renderer.File) bool {
	return strings.HasPrefix(strings.ToLower(path.Base(file.Path)), "kustomization")
}

// masked returns a line of a Secret with everything masked but its key and its actions. The
// key is masked too if the line may be inside a multi-line value.
func (l line) masked() string {
	text := strings.TrimSuffix(l.text, "\r")
	prefix := linePrefix.FindString(text)
	if len(l.parents) > 1 && !dataKey.MatchString(l.parents[0]) && !dataKey.MatchString(prefix) {
		prefix = prefix[:len(prefix)-len(strings.TrimLeft(prefix, " \t-"))]
	}
	return prefix + aroundActions(text[len(prefix):], maskAction, func(between string) string {
		if canBeSecret(strings.Trim(between, ` "'|>-}`)) {
			return Mask
		}
		return between
	})
}

// maskAction masks each string in an action, since it may be a default password.
func maskAction(action string) string {
	return changeLiterals(action, func(string) string { return `"` + Mask + `"` })
}

// changeLiterals changes the strings in the actions of a text, other than the names of helpers
// and the messages of required and fail.
func changeLiterals(text string, change func(literal string) string) string {
	return gotemplate.Action.ReplaceAllStringFunc(text, func(action string) string {
		return literal.ReplaceAllStringFunc(action, func(found string) string {
			if found[0] == '"' || found[0] == '`' {
				return change(found)
			}
			return found
		})
	})
}

// hideInSource applies hide to a piece of a template, but not to the keys and functions in its actions.
func hideInSource(text string, hide func(string) string) string {
	return aroundActions(text, func(action string) string { return changeLiterals(action, hide) }, hide)
}

// aroundActions applies inside to each action of a text, and outside to the text between the actions.
func aroundActions(text string, inside, outside func(string) string) string {
	var changed strings.Builder
	from := 0
	for _, at := range matchesOf(gotemplate.Action, text, 0) {
		changed.WriteString(outside(text[from:at.Start]) + inside(text[at.Start:at.End]))
		from = at.End
	}
	return changed.String() + outside(text[from:])
}

// Reveals reports whether a line of a template, a manifest or a values file has a secret in it.
func (r *Redactor) Reveals(text string) bool {
	key, value := line{text: text}.pair()
	value, _, _ = strings.Cut(value, " #")
	hide := func(text string) string { return mask(text, r.all.findEncodedToo(text)) }
	isSecretPair := r.pairs()[pair{key, strings.Trim(value, `"' `)}]
	return isSecretPair || hideInSource(text, hide) != text || len(findPasswords(text)) > 0
}

// HasSecretData reports whether a line of a file has literal data of a Secret.
func HasSecretData(file *renderer.File, number int) bool {
	at := file.Line(number)
	return hasSecretData(newOutline(file.Text).lineAt(at.Start), at)
}

// hasSecretData is like [HasSecretData], for a caller that has already looked up the line l at that place.
func hasSecretData(l line, at renderer.Place) bool {
	if !l.mayBeSecretData() || !l.isUnder(dataKey) {
		return false
	}
	l.text = gotemplate.Action.ReplaceAllString(at.Text(), "")
	return l.masked() != l.text
}

// HasValues reports whether a line of a file holds Helm values inside an object, such as a HelmRelease.
func HasValues(file *renderer.File, number int) bool {
	return newOutline(file.Text).lineAt(file.Line(number).Start).isValues()
}
