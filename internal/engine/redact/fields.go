package redact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer"
)

// This file hides secrets in the output of --plan, which shows whole fields of objects.

// NeedsTrace reports whether a key or a scalar within a value may have been made from a secret or a flag. That is the
// case if it contains a secret or a flag's value, or has a word that is not known to be public. Only then does
// [Redactor.FieldValue] need a source map.
func (r *Redactor) NeedsTrace(value any) bool {
	secrets := slices.Concat(slices.Collect(maps.Keys(r.labels)), r.lookedUp, r.flagTexts.UnsortedList(),
		r.variableTexts.UnsortedList())
	for _, key := range r.secretKeys() {
		secrets = append(secrets, fieldpath.String(key.At(r.release.Values())))
	}
	var all strings.Builder
	for path, part := range fieldpath.Walk(value) {
		fmt.Fprintf(&all, "%s\n%s\n", path.Field(), fieldpath.String(part))
	}
	text := strings.ToLower(all.String())
	isShown := func(secret string) bool { return hasWord(text, strings.ToLower(secret)) }
	isUnknown := func(word string) bool { return !r.isPublicWord(word) }
	return slices.ContainsFunc(linesOf(secrets), isShown) || len(secrets) > 0 && len(findWords(text, isUnknown)) > 0
}

// FieldValue returns a copy of the value of a field in which each secret scalar, key or line is a [Mask]. If
// [Redactor.NeedsTrace] returns true for the value, d must be traced, and have been passed to
// [Redactor.AddSecretNames]. The value may come from the live object, and so differ from the one in d.
func (r *Redactor) FieldValue(d *renderer.Document, path fieldpath.Path, value any) any {
	if value != nil && len(path) > 0 && HoldsSecret(d) && !slices.Contains(publicFields, path[0].Key) {
		if _, isMap := value.(map[string]any); !isMap {
			return Mask
		}
	}
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		shown := map[string]any{}
		for step, child := range fieldpath.Children(value) {
			shown[r.Key(d, path.Child(step.Key))] = r.FieldValue(d, path.Child(step.Key), child)
		}
		return shown
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = r.FieldValue(d, path.Item(i), item)
		}
		return shown
	}
	text := fieldpath.String(value)
	if !canBeSecret(text) {
		return value
	}
	at := d.Find(path).Value
	l := r.lineAt(d.Text, at.Start)
	isPassword := isNamedLikePassword(path, d.Object()) && path.Field() != "secret"
	if isPassword || l.isValues() || l.mayBeSecretData() && !HoldsSecret(d) {
		return Mask
	}
	marked := r.markedTexts(d, at)
	if !strings.Contains(text, "\n") {
		if len(marked) > 0 || r.hasSecret(text) {
			return Mask
		}
		return value
	}
	return r.hideLines(text, marked)
}

// hideLines masks each line of a text that contains a secret or one of the texts in marked, which come from
// markedTexts.
func (r *Redactor) hideLines(text string, marked []string) string {
	if slices.ContainsFunc(marked, func(part string) bool { return !strings.Contains(text, part) }) {
		return Mask // the text is escaped in the document, so it is not known which lines are meant
	}
	var shown strings.Builder
	offset, mayHaveData := 0, mayHaveSecretData(text)
	for content := range strings.Lines(text) {
		isMarked := slices.ContainsFunc(marked, func(part string) bool { return strings.Contains(content, part) })
		if isMarked || r.hasSecret(content) || mayHaveData && r.lineAt(text, offset).mayBeSecretData() {
			shown.WriteString(Mask + "\n")
		} else {
			shown.WriteString(content)
		}
		offset += len(content)
	}
	return shown.String()
}

// Key returns the last key of a path, or a [Mask] if that is secret.
func (r *Redactor) Key(d *renderer.Document, path fieldpath.Path) string {
	key := path.Field()
	entry := d.Find(path)
	isMarked := len(entry.Path) == len(path) && len(r.markedTexts(d, entry.Key)) > 0
	if r.hide(key) != key || isMarked && !r.inTemplates(key) {
		return Mask
	}
	return key
}

func (r *Redactor) hasSecret(text string) bool {
	return r.Text(text) != text || len(findPasswords(text)) > 0
}

// markedTexts returns the parts of a range of a document that were made from secrets or flags, line by line.
func (r *Redactor) markedTexts(d *renderer.Document, at span) []string {
	if at.Start >= at.End {
		return nil
	}
	m := r.marksOf(d)
	parts := within(slices.Concat(m.secrets, m.flags, r.findSubstituted(d, at)), at)
	return linesOf(textsAt(d.Text[at.Start:at.End], parts))
}
