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

// Review drops, moves and rewords a unit's findings, using facts about the repository that the engine does not have.
func (u *Unit) Review(findings []finding.Finding) []finding.Finding {
	if len(findings) == 0 {
		return nil
	}
	layers := u.layerKeys()
	findings = slices.DeleteFunc(findings, layers.mayOverride)
	findings = slices.DeleteFunc(findings, u.isDeliberateOverride)
	findings = u.reviewers.Review(slices.DeleteFunc(findings, u.isForOtherChart))
	for i := range findings {
		f := &findings[i]
		u.placeInRepository(f)
		u.explainType(f, layers)
		u.protectEncrypted(f)
		u.trimSnippet(f)
		u.placeAtVariable(f)
		u.explainLeftVariable(f)
		if line := u.lineAt(f.Value.Location); line.File != nil && ignore.ByComment(line, f.Rule) {
			f.Visibility = finding.Ignored
		}
		// Report a line with a variable only once, even if several Kustomizations substitute different values.
		if u.chart == nil && f.Path != "" && f.Cause.Location == f.Location && u.hasVariable(f.Location) {
			f.Cause.Text = f.Path
		}
		// One wrong parameter is one mistake, however many Applications get a missing path from it.
		if u.target.LacksPath && f.Rule == rule.InvalidBuild && !u.isTemplated(f.Location) {
			f.Cause.Text = ""
		}
		if u.needsLabel(f) {
			f.Combinations = append(f.Combinations, strings.ReplaceAll(u.Name, deploy.Unknown, "***"))
		}
	}
	return findings
}

// isDeliberateOverride reports whether a finding is about a repeated key in values that a parent chart rendered into an
// Application. Such charts print the shared values and then those of one app, so that the later ones win.
func (u *Unit) isDeliberateOverride(f finding.Finding) bool {
	t := u.target
	return f.Rule == rule.DuplicateValue && t.Parent != nil && t.Parent.Release != nil &&
		!slices.Contains(t.Files, u.library.Path(f.Location.File))
}

// needsLabel reports whether a finding should name the unit that produced it. A warning that something was not checked
// needs no name if it points at the unit's own declaration.
func (u *Unit) needsLabel(f *finding.Finding) bool {
	if u.isPlain || f.Rule == rule.Unchecked || f.Rule == rule.UncheckedChart {
		return false
	}
	return f.Rule != rule.UncheckedSource || u.target.Parent == nil || f.Location.File != u.target.Declared.File
}

// layerKeys records which layer of the values sets each key.
type layerKeys struct {
	layers []deploy.Layer
	// setBy maps each key to the index of the last layer that sets it. Maps are left out, since they are merged.
	setBy map[string]int
	// lastMissing is the index of the last layer that could not be read, or -1.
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
				if _, isMap := value.(map[string]any); !isMap ||
					slices.ContainsFunc(key, func(step fieldpath.Step) bool { return step.InList }) {
					k.setBy[key.String()] = i
				}
			}
		}
	}
	return k
}

// mayOverride reports whether a layer that could not be read might remove the cause of a finding.
func (k layerKeys) mayOverride(f finding.Finding) bool {
	layer, isSet := k.setBy[f.Value.Key]
	isUnreadableValues := f.Rule == rule.InvalidYAML && f.Exposure.Untraced
	return k.lastMissing >= 0 && !rule.Has(f.Rule, rule.NotFixedByValues) && !isUnreadableValues &&
		(!isSet || layer < k.lastMissing)
}

// placeInRepository gives a place in the repository to a finding that has no place, or is in a downloaded chart. The
// new place is the line that sets the value, if the user set one, and otherwise the line that names the chart.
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
	if _, isMounted := l.MountOf(f.Fix.File); isMounted || l.isDownloaded(f.Fix.File) {
		f.Fix = finding.Fix{}
	}
	place := f.Place()
	if place.File != "" && !l.isDownloaded(place.File) {
		return
	} else if f.Value.File != "" && !l.isDownloaded(f.Value.File) {
		f.Lead = finding.ByValue
		return
	}
	at, where := u.at().Spot().Place(), "in the chart, at"
	if mount, isMounted := l.MountOf(place.File); isMounted && u.chart == nil {
		where = "at"
		for t := u.target; t != nil; t = t.Parent {
			if naming := t.Mounts[mount.Top]; naming.Exists() {
				at = naming.Spot().Place()
				break
			}
		}
	}
	isOutside := func(p renderer.Place) bool { return p.File == nil || l.isDownloaded(finding.LocationOf(p).File) }
	for t := u.target.Parent; t != nil && isOutside(at); t = t.Parent {
		at = t.Declared.Spot().Place() // the declaration is in a downloaded chart too
	}
	if place.File != "" {
		f.Inherited = f.Rule != rule.Unchecked && u.chart != nil
		f.Hint = strings.TrimSuffix(fmt.Sprintf("it is %s %s; %s", where, place, f.Hint), "; ")
	} else {
		f.Cause.Location = finding.LocationOf(at)
	}
	f.Location = finding.LocationOf(at)
	f.Lead = ""
	f.Snippet = finding.Snippet{}
	f.Callers = nil
	if at.File != nil && ignore.ByComment(at, f.Rule) {
		f.Visibility = finding.Ignored
	}
}

// lineAt returns the line at a location. The result has no file if the location is outside the repository.
func (u *Unit) lineAt(location finding.Location) renderer.Place {
	if location.File == "" || u.library.isDownloaded(location.File) {
		return renderer.Place{}
	}
	file, err := u.library.File(u.library.Path(location.File))
	if err != nil {
		return renderer.Place{}
	}
	return file.Line(location.Line)
}

// hasVariable reports whether the line at a location has a ${...} variable.
func (u *Unit) hasVariable(location finding.Location) bool {
	line := u.lineAt(location)
	return line.File != nil && strings.Contains(line.Text(), "${")
}

// isTemplated reports whether the line at a location has a variable or a template's action.
func (u *Unit) isTemplated(location finding.Location) bool {
	line := u.lineAt(location)
	return u.hasVariable(location) || line.File != nil && strings.Contains(line.Text(), "{{")
}

// explainType replaces the advice to add quotes in cases where Flux or Argo CD would drop them again.
func (u *Unit) explainType(f *finding.Finding, k layerKeys) {
	if f.Rule != rule.WrongType && f.Rule != rule.ValuesSchema {
		return
	}
	if u.target.Operation.Applier().SubstitutesVariables && u.hasVariable(f.Place()) {
		f.Hint = "Flux substitutes once the quotes are gone, so the variable's text decides the type; " +
			"for a string, put quotes in the variable itself"
		f.Fix = finding.Fix{}
	} else if layer, isSet := k.setBy[f.Value.Key]; isSet && k.layers[layer].TypeHint != "" {
		if f.Place() == f.Value.Location {
			f.Hint, f.Fix = "", finding.Fix{}
		}
		f.AddHint(k.layers[layer].TypeHint)
	}
}

// protectEncrypted removes ciphertext from a finding, and drops a fix that would break the signature of a SOPS file.
func (u *Unit) protectEncrypted(f *finding.Finding) {
	if slices.ContainsFunc(f.Snippet.Lines, deploy.Ciphertext.MatchString) {
		f.Snippet = finding.Snippet{}
	}
	f.Message = deploy.Ciphertext.ReplaceAllString(f.Message, "***")
	f.Hint = deploy.Ciphertext.ReplaceAllString(f.Hint, "***")
	f.Rendered = slices.DeleteFunc(f.Rendered, deploy.Ciphertext.MatchString)
	if file := f.Fix.Replaces.File; file != nil && deploy.Ciphertext.MatchString(file.Text) {
		f.Fix = finding.Fix{}
	}
}

// mayBeSecret matches a generator's KEY=VALUE literal, or a URL with credentials or a query.
var mayBeSecret = regexp.MustCompile(`\w=|://[^/\s]*@|\?\w`)

// trimSnippet cuts the snippet of a build failure down to the faulty line, and removes it if it may hold a secret.
// Normal redaction cannot be relied on here, because it learns the secrets from the built objects.
func (u *Unit) trimSnippet(f *finding.Finding) {
	if !rule.Has(f.Rule, rule.BeforeObjects) || len(f.Snippet.Lines) == 0 {
		return
	}
	f.Snippet.Lines = f.Snippet.Lines[len(f.Snippet.Lines)-1:]
	if mayBeSecret.MatchString(f.Snippet.Lines[0]) ||
		f.Rule != rule.MissingInput && redact.MentionsSecret(u.lineAt(f.Location).File) {
		f.Snippet = finding.Snippet{}
	}
}
