package gitops

import (
	"regexp"
	"slices"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

var (
	variableUse = regexp.MustCompile(`(?:^|[^$])\$\{(\w+)`)
	// onlyVariable matches the rest of a line whose value is one variable and nothing else.
	onlyVariable = regexp.MustCompile(`^(?:\S+:\s+)?["']?\$\{[^}]*\}["']?\s*(?:[,}\]#].*)?$`)
)

// placeAtVariable points a finding about a substituted value at the line that sets the variable. It follows a
// variable that is itself set from a variable of the Kustomization above.
func (u *Unit) placeAtVariable(f *finding.Finding) {
	isAboutKey := f.Rule == rule.UnknownField || f.Rule == rule.UnusedValue || f.Rule == rule.DuplicateKey
	if isAboutKey || f.Path == "" && f.Value.File == "" {
		return
	}
	at, isWhole := f.Place(), true
	for t := u.target; t != nil; t = t.Parent {
		text := u.textFrom(at)
		uses := variableUse.FindAllStringSubmatch(text, -1)
		if len(uses) != 1 {
			return
		}
		variable, isSet := t.Variables[uses[0][1]]
		if !isSet && t == u.target && t.Release == nil {
			return // the variables of the Kustomizations above do not apply to this one's files
		} else if !isSet || variable.Spot().Key.File == nil {
			continue
		}
		at, isWhole = finding.LocationOf(variable.Spot().Key), isWhole && onlyVariable.MatchString(text)
		isPrivate := func(values map[string]any) bool { return values[uses[0][1]] != nil }
		if f.Rule != rule.WrongType && slices.ContainsFunc(t.Private, isPrivate) {
			f.Hint = "" // a corrected spelling would give the secret away
		}
		if f.Value.Key == "" {
			f.Value.Key = uses[0][1]
		} else if !isWhole {
			return // the variable is only a part of the value, so keep the value's own line
		}
		f.Value.Location = at
		// A wrong type is reported in the manifest and not at the variable, because the manifest's quotes are lost
		// whichever value is substituted.
		if isWhole && f.Rule != rule.WrongType {
			f.Lead = finding.ByValue
			f.Cause.Value = f.Value
			f.Fix = finding.Fix{}
		}
	}
}

// explainLeftVariable adds a hint to a finding about a field that still holds a ${...} variable, because the Flux
// Kustomization that applies it substitutes none.
func (u *Unit) explainLeftVariable(f *finding.Finding) {
	t := u.target
	if t.Operation.By == applier.FluxKustomize && !t.Declared.Get("spec", "postBuild").Exists() &&
		(f.Rule == rule.InvalidValue || f.Rule == rule.WrongType) &&
		variableUse.MatchString(fieldpath.As[string](f.Exposure.Field.Value)) {
		f.Hint, f.Fix = "Flux replaces variables only if the Kustomization has spec.postBuild", finding.Fix{}
	}
}

// textFrom returns the text from a location to the end of its line.
func (u *Unit) textFrom(location finding.Location) string {
	line := u.lineAt(location)
	if line.File == nil {
		return ""
	}
	characters := []rune(line.Text())
	return string(characters[min(max(location.Column-1, 0), len(characters)):])
}
