package deploy

import (
	"encoding/base64"
	"regexp"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine"
	"helm-validate/internal/source/placed"
)

// Unknown stands in for a value that is set, and cannot be read here: an encrypted one, or a
// variable from a Secret in the cluster.
const Unknown = engine.Unknown

// IsUnknown reports whether an unknown value went into a text.
func IsUnknown(text string) bool { return strings.Contains(text, Unknown) }

// Ciphertext is a value as SOPS writes it.
var Ciphertext = regexp.MustCompile(`ENC\[AES256_GCM,[^\]]*\]?`)

// IsEncrypted recognises a document that SOPS has been over.
func IsEncrypted(object placed.Value) bool { return object.Get("sops", "mac").Exists() }

// Decrypted returns an object as it is without SOPS, with unknown values for the encrypted ones.
func Decrypted(object placed.Value) placed.Value {
	if !IsEncrypted(object) {
		return object
	}
	return object.Becomes(fieldpath.New("sops").Without(object.Data)).MapTexts(withoutCiphertext)
}

func withoutCiphertext(text string) string { return Ciphertext.ReplaceAllString(text, Unknown) }

// Entries returns the texts of a ConfigMap or a Secret, as a pod would read them.
func Entries(object placed.Value) map[string]placed.Value {
	entries := map[string]placed.Value{}
	for _, field := range []string{"data", "stringData"} {
		for _, key := range object.Get(field).Keys() {
			entry := object.Get(field, key)
			text := entry.Text()
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" && object.Text("kind") == "Secret" && !IsUnknown(text) {
				text = string(decoded)
			}
			if text != "" && Ciphertext.FindString(text) == text { // a line of a generator's encrypted file
				text = withoutCiphertext(text)
			}
			entries[key] = entry.Becomes(text)
		}
	}
	return entries
}
