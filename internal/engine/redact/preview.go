package redact

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// This file is for a front end that shows whole values and any rendered line. A report
// quotes little, and can afford to know secrets by their text alone.

// Mask stands for a private text.
const Mask = mask

// IsPrivate reports whether a value is a scalar that must not be shown, however short.
func (r *Redactor) IsPrivate(key fieldpath.Path, value any) bool {
	text, _ := fieldpath.Text(value)
	switch {
	case !isTelling(text):
		return false
	case r.Text(text) != text || isSecretKey(key.Field()):
		return true
	case nameKey.MatchString(key.Field()) || strings.HasSuffix(key.Field(), "Override"):
		return false
	}
	_, isString := value.(string)
	return slices.ContainsFunc(key, func(step fieldpath.Step) bool {
		return secretGroup.MatchString(step.Key) && isSecretKey(strings.TrimSuffix(step.Key, "s"))
	}) ||
		isString && len(text) >= shortest && slices.ContainsFunc(r.data, func(data string) bool { return strings.Contains(data, text) })
}

var (
	// secretGroup names a map or a list of secrets, as opposed to the settings of one.
	secretGroup = regexp.MustCompile(`(?i)(password|token|secret|credential)s$`)
	dataField   = regexp.MustCompile(`\bdata"?:`)
	// publicField starts a top-level field that holds none of a Secret's data.
	publicField = regexp.MustCompile(`^["']?(apiVersion|kind|metadata|type|immutable)["']?:`)
)

// InSecretData reports whether a range of rendered YAML, which need not parse, touches a
// Secret anywhere but in its public fields.
func InSecretData(output string, start, end int) bool {
	offset := 0
	for document := range strings.SplitAfterSeq(output, "\n---") {
		if offset >= end || offset+len(document) <= start || !mayHoldData(document) {
			offset += len(document)
			continue
		}
		public := false
		for line := range strings.Lines(document) {
			if !strings.ContainsAny(line[:1], " \t\r\n#") {
				public = publicField.MatchString(line)
			}
			if !public && offset < end && offset+len(line) > start && strings.TrimSpace(line) != "" {
				return true
			}
			offset += len(line)
		}
	}
	return false
}

// mayHoldData tells a Secret, also one in a List, from an object that only refers to one.
func mayHoldData(document string) bool {
	return strings.Contains(document, "stringData") || secretKind.MatchString(document) && dataField.MatchString(document)
}
