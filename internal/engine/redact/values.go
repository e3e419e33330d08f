package redact

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// This file decides which of a release's values are secret.

// findSecretInputs returns the keys of the values that can reach the data of a Secret. It analyses the templates that
// mention or render a Secret, and those that failed, since a helper may print a Secret there.
func (s *Secrets) findSecretInputs(release *renderer.Release, output renderer.Output) map[string]bool {
	keys, templates := map[string]bool{}, map[string]bool{}
	if release == nil {
		return keys
	}
	for _, chart := range inspect.Charts(release) {
		for i, t := range chart.Templates {
			templates[t.Name] = chart.Enabled && !t.Partial() && MentionsSecret(chart.TemplateFiles[i])
		}
	}
	for _, d := range output.Documents {
		templates[d.Template] = templates[d.Template] || HoldsSecret(d)
	}
	for _, failure := range output.Failures {
		templates[failure.Template] = true
	}
	for name, mayPrintSecret := range templates {
		if !mayPrintSecret {
			continue
		}
		for _, key := range s.inputs.Get(releaseTemplate{release, name}, func() []fieldpath.Path {
			return inspect.KeysPrintedAt(release, name, s.printsData)
		}) {
			keys[key.String()] = true
		}
	}
	return keys
}

// A releaseTemplate identifies a template together with the values that it is rendered with.
type releaseTemplate struct {
	release *renderer.Release
	name    string
}

// printsData reports whether the action at an offset of a template prints the data of a Secret.
func (s *Secrets) printsData(template *renderer.File, offset int) bool {
	lines := s.outlines.Get(template, func() outline {
		if !mayHaveSecretData(template.Text) {
			return nil
		}
		return newOutline(template.Text)
	})
	return lines != nil && lines.lineAt(offset).printsSecretData()
}

// reachesSecret reports whether a key, or one above it, can reach the data of a Secret.
func (r *Redactor) reachesSecret(key fieldpath.Path) bool {
	for ; len(key) > 0 && len(r.feeding) > 0; key = key.Parent() {
		if r.feeding[key.String()] {
			return true
		}
	}
	return false
}

// isSecret reports whether the value of a key is secret, however short it is.
func (r *Redactor) isSecret(release *renderer.Release, key fieldpath.Path, text string) bool {
	if !canBeSecret(text) {
		return false
	}
	if _, isLabelled := r.labels[text]; isLabelled && (!r.inTemplates(text) || isPasswordKey(key.Field())) {
		return true
	}
	isShortPassword := len(text) < minLength && isNamedLikePassword(key, release.Values())
	isSecretInput := r.reachesSecret(key) && !isOrdinarySetting(key, text)
	if !isShortPassword && !isSecretInput && !r.isFromSecret(release, key, text) {
		return false
	}
	return !isPartOf(r.public, text) && (!isNameKey(key.Field()) || !isPartOf(r.names, text))
}

// isFromSecret reports whether Flux or a similar tool has read the value, or a part of it, from a Secret.
func (r *Redactor) isFromSecret(release *renderer.Release, key fieldpath.Path, text string) bool {
	// A number matches only if the key has the variable's name, because the same number may be set anywhere else.
	if slices.Contains(r.variables[key.Field()], text) || r.variableTexts.Has(text) && !isNumber(text) {
		return true
	}
	for name, texts := range r.variables {
		if !slices.ContainsFunc(texts, func(part string) bool { return part != "" && strings.Contains(text, part) }) {
			continue
		}
		if at := release.Setting(key).Value.Written(); at.File != nil && strings.Contains(at.Text(), "${"+name) {
			return true
		}
	}
	return false
}

// isFlag reports whether the value of a key was given with a flag, and may be a secret.
func (r *Redactor) isFlag(release *renderer.Release, key fieldpath.Path, text string) bool {
	return r.flagTexts.Has(text) && canBeSecret(text) && IsFromFlag(release.Setting(key))
}

// IsFromFlag reports whether a value may have been set with a flag. That includes values reused from a previous
// release, because Helm does not store how they were given.
func IsFromFlag(setting renderer.Setting) bool {
	return setting.Setter == renderer.User && setting.Name.File == nil && !setting.MadeUp
}

// sharesFlagWithSecret reports whether a key is set by the same flag as a secret. The key may then be the rest of that
// secret, since --set splits its argument at each comma.
func (r *Redactor) sharesFlagWithSecret(key string) bool {
	if r.release == nil {
		return false
	}
	for _, layer := range r.release.UserValues.Layers {
		if layer.Flag != "--set" && layer.Flag != "--set-string" {
			continue
		}
		hasKey, hasSecret := false, false
		for path := range fieldpath.Walk(layer.Values) {
			if path.String() == key {
				hasKey = true
			} else if _, isSecret := r.secretKeys()[path.String()]; isSecret {
				hasSecret = true
			}
		}
		if hasKey && hasSecret {
			return true
		}
	}
	return false
}

// isPartOf reports whether the text is a word in one of the names.
func isPartOf(names map[string]bool, text string) bool {
	for name := range names {
		if hasWord(name, text) {
			return true
		}
	}
	return false
}

// findSecretKeys returns the keys of the secret values, indexed by their printed form.
func (r *Redactor) findSecretKeys() map[string]fieldpath.Path {
	keys := map[string]fieldpath.Path{}
	if r.release == nil {
		return keys
	}
	for key, value := range fieldpath.Walk(r.release.Values()) {
		if text := fieldpath.String(value); r.isSecret(r.release, key, text) {
			keys[key.String()] = key
		}
	}
	return keys
}

// spellingsOf returns a value as templates print it, and as it is written in its file. The
// two differ for a number such as 0123.
func (r *Redactor) spellingsOf(key fieldpath.Path) []string {
	value := key.At(r.release.Values())
	text := fieldpath.String(value)
	if _, isString := value.(string); !isString {
		if written := r.release.Setting(key).Value; written.File != nil {
			return []string{text, written.Text()}
		}
	}
	return []string{text}
}

// A pair is the key and the value on one line of YAML.
type pair struct{ key, value string }

// findSecretPairs returns the lines of values files that hold a secret, so that even a short secret can be
// recognised in those files.
func (r *Redactor) findSecretPairs() map[pair]bool {
	pairs := map[pair]bool{}
	for _, key := range r.secretKeys() {
		for _, text := range r.spellingsOf(key) {
			pairs[pair{key.Field(), text}] = true
			for _, part := range linesOf([]string{text}) { // a list item, or a line of a block
				first, second := line{text: part}.pair()
				pairs[pair{first, second}] = true
			}
		}
	}
	delete(pairs, pair{})
	return pairs
}
