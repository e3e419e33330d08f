// Package searched decides how much to trust what a search of a folder finds. The user did not name such a chart or
// manifest, and it is possible that nothing deploys it in the way that it was checked. An error that depends on a guess
// about how it is deployed becomes a warning.
package searched

import (
	"regexp"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
)

// Reviewers applies several reviewers in order.
type Reviewers []engine.Reviewer

// Review implements [engine.Reviewer].
func (all Reviewers) Review(findings []finding.Finding) []finding.Finding {
	for _, reviewer := range all {
		findings = reviewer.Review(findings)
	}
	return findings
}

// Undeployed reviews something that is probably not deployed at all. The string is the reason.
type Undeployed string

// Review implements [engine.Reviewer]. It turns every error into a warning, and marks the warnings so that a
// report folds them together.
func (reason Undeployed) Review(findings []finding.Finding) []finding.Finding {
	for i := range findings {
		if f := &findings[i]; f.Severity == finding.Error {
			lower(f, finding.MayBeUndeployed, "not an error, since "+string(reason))
		} else if f.Doubt == finding.NoDoubt {
			f.Doubt = finding.MayBeUndeployed
		}
	}
	return findings
}

// Manifests reviews objects that a person or a script applies, and may first edit or filter.
type Manifests struct {
	// AreLoose is set if the files only share a folder, and nothing says that they are applied together.
	AreLoose bool
}

// Review implements [engine.Reviewer].
func (m Manifests) Review(findings []finding.Finding) []finding.Finding {
	for i := range findings {
		switch f := &findings[i]; {
		case f.Severity != finding.Error:
		case hasPlaceholder(f):
			lower(f, finding.MayBeUndeployed, "not an error if a script fills in the placeholder")
		case m.AreLoose && (f.Rule == rule.DuplicateObject || f.Rule == rule.DuplicateNodePort):
			lower(f, finding.MayBeUndeployed, "not an error unless the whole folder is applied at once")
		}
	}
	return findings
}

// placeholder matches the marks that envsubst, sed and template engines replace: ${NAME}, $NAME, $(NAME),
// {{ name }}, <name>, __NAME__, %NAME% and @NAME@.
var placeholder = regexp.MustCompile(`\$[{(]\w|\$[A-Z_]{3}|\{\{|<[A-Za-z][\w -]*>|__[A-Z_]+__|[%@][A-Z_]{3,}[%@]`)

// hasPlaceholder reports whether a finding is about the text of a field, and that text is yet to be replaced.
func hasPlaceholder(f *finding.Finding) bool {
	field := f.Exposure.Field
	text := fieldpath.As[string](field.Value) + " " + field.Path.Field()
	return slices.Contains([]string{rule.InvalidValue, rule.WrongType}, f.Rule) && placeholder.MatchString(text)
}

// lower makes a finding a warning, and adds the reason to its hint.
func lower(f *finding.Finding, doubt finding.Doubt, reason string) {
	if f.IsError() {
		f.WasError = true
		f.Fix.Automatic = true // an error's fix stays automatic
	}
	f.Severity = finding.Warning
	f.Doubt = doubt
	f.AddHint(reason)
}
