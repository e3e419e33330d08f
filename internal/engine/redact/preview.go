package redact

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/inspect"
)

// This file hides secrets for the language server, whose hovers show whole values and any rendered line.

// IsPrivate reports whether a value is a scalar that must not be shown, however short it is.
func (r *Redactor) IsPrivate(key fieldpath.Path, value any) bool {
	text := fieldpath.String(value)
	return canBeSecret(text) && (r.isSecret(r.release, key, text) || r.isFlag(r.release, key, text) ||
		isPasswordKey(key.Field()) || isInPasswordGroup(key) || r.Text(text) != text)
}

// Piece returns the output of one text or action of a template, with its secrets masked.
func (r *Redactor) Piece(piece inspect.Piece) string {
	text := piece.Text
	if piece.Literal || strings.TrimSpace(text) == "" {
		return text
	}
	if slices.ContainsFunc(piece.Within, touchesSecretData) {
		return text[:len(text)-len(strings.TrimLeft(text, " \n"))] + Mask
	}
	secrets := slices.Clone(r.lookedUp)
	for _, key := range piece.Inputs("") {
		for inner, part := range fieldpath.Walk(key.At(r.release.Values())) {
			if secret := fieldpath.String(part); r.IsPrivate(key.Join(inner), part) {
				secrets = append(secrets, secret)
			}
		}
	}
	return mask(text, findDerived(text, secrets, r.isPublicWord))
}

// touchesSecretData reports whether a range of rendered YAML, which need not parse, has data of a Secret.
func touchesSecretData(e inspect.Excerpt) bool {
	if !mayHaveSecretData(e.Text) {
		return false
	}
	offset, lines := e.Start, newOutline(e.Text)
	for text := range strings.Lines(e.Text[e.Start:e.End]) {
		if strings.TrimSpace(text) != "" && lines.lineAt(offset).printsSecretData() {
			return true
		}
		offset += len(text)
	}
	return false
}
