package gitops

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/internal/source/deploy"
	"helm-validate/renderer"
)

// Review amends the findings of a unit with what the engine does not know of a repository.
func (u *Unit) Review(findings []finding.Finding) []finding.Finding {
	if len(findings) == 0 {
		return nil
	}
	layers := u.layerKeys()
	findings = slices.DeleteFunc(findings, layers.mayMend)
	for i := range findings {
		f := &findings[i]
		u.placeInRepository(f)
		u.explainType(f, layers)
		u.protectEncrypted(f)
		u.trimSnippet(f)
		if line := u.lineAt(f.Value.Location); line.File != nil && ignore.ByComment(line, f.Rule) {
			f.Visibility = finding.Ignored
		}
		// One line with a variable is one mistake, whatever each Kustomization puts there.
		if line := u.lineAt(f.Location); line.File != nil && f.Path != "" && f.Cause.Location == f.Location && u.chart == nil && strings.Contains(line.Text(), "${") {
			f.Cause.Text = f.Path
		}
		if u.needsLabel(f) {
			f.Combinations = append(f.Combinations, strings.ReplaceAll(u.Name, deploy.Unknown, "***"))
		}
	}
	return findings
}

// needsLabel reports whether a finding should say which unit showed it. A warning that something
// was not checked does not, if it is about the unit's own declaration.
func (u *Unit) needsLabel(f *finding.Finding) bool {
	if u.isPlain || f.Rule == rule.Unchecked || f.Rule == rule.UncheckedChart {
		return false
	}
	return f.Rule != rule.UncheckedSource || u.target.Parent == nil || f.Location.File != u.target.Declared.File
}

// layerKeys says which layer of the values sets each key.
type layerKeys struct {
	layers []deploy.Layer
	// setBy has the index of the last layer that sets a key outright. A map only merges.
	setBy map[string]int
	// lastMissing is the index of the last layer that is not at hand, or -1.
	lastMissing int
}

func (u *Unit) layerKeys() layerKeys {
	k := layerKeys{setBy: map[string]int{}, lastMissing: -1}
	if u.chart != nil {
		k.layers = u.chart.layers
	}
	for i, layer := range k.layers {
		if layer.Missing {
			k.lastMissing = i
		} else if layer.File != nil {
			values, _, _ := yamldoc.Read(layer.File.Text)
			for key, value := range fieldpath.Walk(values) {
				if _, isMap := value.(map[string]any); !isMap || slices.ContainsFunc(key, func(step fieldpath.Step) bool { return step.InList }) {
					k.setBy[key.String()] = i
				}
			}
		}
	}
	return k
}

// mayMend reports whether values that are not at hand may make a finding untrue.
func (k layerKeys) mayMend(f finding.Finding) bool {
	layer, isSet := k.setBy[f.Value.Key]
	isUnreadableValues := f.Rule == rule.InvalidYAML && f.Exposure.Untraced
	return k.lastMissing >= 0 && !rule.Has(f.Rule, rule.NotCuredByValues) && !isUnreadableValues && (!isSet || layer < k.lastMissing)
}

// placeInRepository moves a finding that is in a downloaded chart, or nowhere, to the user's
// value, or else to the line that names the chart.
func (u *Unit) placeInRepository(f *finding.Finding) {
	l := u.library
	locations := []*finding.Location{&f.Location, &f.Value.Location, &f.Cause.Location, &f.Cause.Value.Location}
	for i := range f.Callers {
		locations = append(locations, &f.Callers[i])
	}
	for _, location := range locations {
		location.File = l.files.Unlinked(location.File)
	}
	f.Fix.File = l.files.Unlinked(f.Fix.File)
	if l.isForeign(f.Fix.File) {
		f.Fix = finding.Fix{}
	}
	place := f.Place()
	if place.File != "" && !l.isForeign(place.File) {
		return
	} else if f.Value.File != "" && !l.isForeign(f.Value.File) {
		f.Lead = finding.ByValue
		return
	}
	at := u.at().Spot().Place()
	for t := u.target.Parent; t != nil && (at.File == nil || l.isForeign(finding.LocationOf(at).File)); t = t.Parent {
		at = t.Declared.Spot().Place() // it was declared by a downloaded chart too
	}
	if place.File != "" {
		f.Inherited = f.Rule != rule.Unchecked && u.chart != nil
		f.Hint = strings.TrimSuffix(fmt.Sprintf("it is in the chart, at %s; %s", place, f.Hint), "; ")
	} else {
		f.Cause.Location = finding.LocationOf(at)
	}
	f.Location, f.Lead, f.Snippet, f.Callers = finding.LocationOf(at), "", finding.Snippet{}, nil
	if at.File != nil && ignore.ByComment(at, f.Rule) {
		f.Visibility = finding.Ignored
	}
}

// lineAt has no file for a location that is not in the repository.
func (u *Unit) lineAt(location finding.Location) renderer.Place {
	if location.File == "" || u.library.isForeign(location.File) {
		return renderer.Place{}
	}
	file, err := u.library.File(u.library.Path(location.File))
	if err != nil {
		return renderer.Place{}
	}
	return file.Line(location.Line)
}

// explainType replaces the advice to add quotes, where the tool on the way would drop them.
func (u *Unit) explainType(f *finding.Finding, k layerKeys) {
	if f.Rule != rule.WrongType && f.Rule != rule.ValuesSchema {
		return
	}
	isFlux := u.target.Operation.Applier().SubstitutesVariables
	if line := u.lineAt(f.Place()); isFlux && line.File != nil && strings.Contains(line.Text(), "${") {
		f.Hint, f.Fix = "Flux substitutes once the quotes are gone, so the variable's text decides the type; for a string, put quotes in the variable itself", finding.Fix{}
	} else if layer, isSet := k.setBy[f.Value.Key]; isSet && k.layers[layer].TypeHint != "" {
		if f.Place() == f.Value.Location {
			f.Hint, f.Fix = "", finding.Fix{}
		}
		f.Hint = strings.TrimPrefix(f.Hint+"; "+k.layers[layer].TypeHint, "; ")
	}
}

// protectEncrypted keeps ciphertext out of a report, and edits out of a file that SOPS has signed.
func (u *Unit) protectEncrypted(f *finding.Finding) {
	if slices.ContainsFunc(f.Snippet.Lines, deploy.Ciphertext.MatchString) {
		f.Snippet = finding.Snippet{}
	}
	f.Message, f.Hint = deploy.Ciphertext.ReplaceAllString(f.Message, "***"), deploy.Ciphertext.ReplaceAllString(f.Hint, "***")
	f.Rendered = slices.DeleteFunc(f.Rendered, deploy.Ciphertext.MatchString)
	if file := f.Fix.Replaces.File; file != nil && deploy.Ciphertext.MatchString(file.Text) {
		f.Fix = finding.Fix{}
	}
}

// mayBeSecret is a literal of a generator, or a password in a URL.
var mayBeSecret = regexp.MustCompile(`\w=|://[^/\s]*@|\?\w`)

// trimSnippet leaves of such a finding's lines the one at fault, if that is safe to show.
func (u *Unit) trimSnippet(f *finding.Finding) {
	if !rule.Has(f.Rule, rule.BeforeObjects) || len(f.Snippet.Lines) == 0 {
		return
	}
	f.Snippet.Lines = f.Snippet.Lines[len(f.Snippet.Lines)-1:]
	if mayBeSecret.MatchString(f.Snippet.Lines[0]) || f.Rule != rule.MissingInput && redact.MentionsSecret(u.lineAt(f.Location).File) {
		f.Snippet = finding.Snippet{}
	}
}
