package redact

import (
	"cmp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/trace"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// This file hides secrets by where they came from. If a secret can reach a template action, only the words of the
// action's output that are known to be public are shown. So it does not matter which functions the secret went through.

// inputs holds those of an action's input values that must be hidden: secrets, and values given with flags.
type inputs struct{ secrets, flags []string }

// inputsOf returns the secrets and flag values among the values of the keys, at any depth.
func (r *Redactor) inputsOf(release *renderer.Release, keys []fieldpath.Path) (in inputs) {
	for _, key := range keys {
		for inner, part := range fieldpath.Walk(key.At(release.Values())) {
			text, isScalar := fieldpath.Text(part)
			switch key := key.Join(inner); {
			case !isScalar:
			case r.isSecret(release, key, text):
				in.secrets = append(in.secrets, text)
			case r.isFlag(release, key, text):
				in.flags = append(in.flags, text)
			default:
				in.secrets = append(in.secrets, textsAt(text, r.known.find(text))...)
			}
		}
	}
	return in
}

// maxPasswordWords is the most words that a secret can have and still count as a password. A longer secret is probably
// a whole file, whose single words are too common to hide.
const maxPasswordWords = 8

// findDerived returns the parts of an output that may have been made from secrets: the secrets
// themselves, their words, and any word that is not public.
func findDerived(output string, secrets []string, isPublic func(word string) bool) []span {
	if len(secrets) == 0 {
		return nil
	}
	var found []span
	changed, secretWords := false, wordSet{}
	for _, secret := range secrets {
		isPassword := len(wordsOf(secret)) <= maxPasswordWords
		for _, part := range linesOf([]string{secret}) {
			matches := findExact(output, part)
			found = append(found, matches...)
			changed = changed || len(matches) == 0
			if len(matches) == 0 && isPassword {
				secretWords.add(part)
			}
		}
	}
	if !changed && len(found) == 1 && strings.Trim(mask(output, found), " \n\"'") == Mask {
		return found
	}
	isSecret := func(word string) bool { return secretWords.has(word) || !isPublic(word) }
	return append(found, findWords(output, isSecret)...)
}

// findExact returns the ranges at which a text, which must not be empty, occurs in an output.
func findExact(output, text string) (matches []span) {
	for at := range offsetsOf(output, text) {
		match := span{Start: at, End: at + len(text)}
		// A key may have the same text as the secret, as in password: password.
		isKey := strings.HasPrefix(output[match.End:], ": ") && strings.HasPrefix(output[match.End+2:], text)
		if isRealMatch(output, match) && !isKey {
			matches = append(matches, match)
		}
	}
	return matches
}

// marks are the parts of a document's text that were made from secrets and from flags.
type marks struct {
	secrets, flags []span
	// userValues are the other parts that were printed from the user's values.
	userValues []span
	// looksUp is set if the document's template reads a Secret with lookup.
	looksUp bool
	// isTraced is set if the source map has shown which actions printed the document.
	isTraced bool
}

// A templateRun identifies the documents that one template has printed in one render. frame is nil if they were not
// traced.
type templateRun struct {
	release  *renderer.Release
	template string
	frame    *trace.Frame
}

// marksOf returns the marks of a document. It uses the source map, or searches the text if there is no map.
func (r *Redactor) marksOf(d *renderer.Document) marks {
	return r.marks.Get(d, func() (m marks) {
		actions := inspect.Actions(d)
		m.isTraced = len(actions) > 0
		run := templateRun{d.Release(), d.Template, d.Frame}
		m.looksUp = r.lookups.Get(run, func() bool { return inspect.LooksUpSecret(d) })
		m.secrets = r.findInOutput(d, d.Text)
		for _, action := range actions {
			in := r.inputsOf(d.Release(), action.Inputs)
			if m.looksUp {
				in.secrets = append(in.secrets, r.lookedUp...)
			}
			flagTexts := strings.Join(in.flags, " ")
			secrets := findDerived(action.Output, in.secrets, func(word string) bool {
				return r.isPublicWord(word) || hasWord(flagTexts, word)
			})
			flags := findDerived(action.Output, in.flags, r.isPublicWord)
			userValues := findUserValues(action.Output, d.Release(), action.Inputs)
			for _, use := range action.Uses {
				used := span{Start: use.Start, End: use.End}
				m.secrets = append(m.secrets, shifted(within(secrets, used), use.Offset)...)
				m.flags = append(m.flags, shifted(within(flags, used), use.Offset)...)
				m.userValues = append(m.userValues, shifted(within(userValues, used), use.Offset)...)
			}
		}
		return m
	})
}

// findInOutput returns the fragments of secrets in text, which belongs to the document d. It searches only if Helm
// rendered d from a chart that is not available, so that there is no source map. d may be nil.
func (r *Redactor) findInOutput(d *renderer.Document, text string) []span {
	if d == nil || d.Template == "" || d.Rendered() {
		return nil
	}
	isKey := func(match span) bool { return strings.HasPrefix(text[match.End:], ":") }
	return slices.DeleteFunc(r.dataFragments().find(text), isKey)
}

// findUserValues returns the parts of an output that match the values which the user has set under the given keys.
func findUserValues(output string, release *renderer.Release, keys []fieldpath.Path) []span {
	var texts []string
	given := release.UserValues.Merged
	for _, key := range keys {
		for _, part := range fieldpath.Walk(key.At(given)) {
			texts = append(texts, fieldpath.As[string](part))
		}
	}
	// In a block of YAML, the keys stay visible, because they show its indentation.
	withoutKey := func(text string) string {
		_, value := line{text: text}.pair()
		return cmp.Or(value, text)
	}
	return newMatcher(searchable(each(linesOf(texts), withoutKey))).find(output)
}

func shifted(parts []span, by int) []span {
	return each(parts, func(part span) span { return span{Start: part.Start + by, End: part.End + by} })
}

// findSubstituted returns the parts of a range of a document into which a ${variable} from a
// Secret may have been substituted.
func (r *Redactor) findSubstituted(d *renderer.Document, at span) []span {
	if len(r.variables) == 0 || d.Rendered() || at.Start >= at.End {
		return nil
	}
	var secrets []string
	public := wordSet{}
	for _, offset := range []int{at.Start, at.End - 1} {
		source := d.Origin(span{Start: offset, End: offset + 1}).Written()
		if source.File == nil {
			continue
		}
		written := source.Line().Text()
		if source.Approximate { // a key that contains a variable has no exact place
			written = source.File.Text
		}
		public.add(written)
		for name, texts := range r.variables {
			if strings.Contains(written, "${"+name) {
				secrets = append(secrets, texts...)
			}
		}
	}
	return shifted(findDerived(d.Text[at.Start:at.End], secrets, public.has), at.Start)
}
