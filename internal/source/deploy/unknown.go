package deploy

import (
	"encoding/base64"
	"regexp"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine"
	"helm-validate/internal/source/placed"
)

// Unknown is the placeholder for a value that is set but cannot be read here, such as an encrypted value, or a
// variable from a Secret in the cluster.
const Unknown = engine.Unknown

// IsUnknown reports whether a text contains the [Unknown] placeholder.
func IsUnknown(text string) bool { return strings.Contains(text, Unknown) }

// Ciphertext matches a value that SOPS has encrypted.
var Ciphertext = regexp.MustCompile(`ENC\[AES256_GCM,[^\]]*\]?`)

// IsEncrypted reports whether SOPS has encrypted a document.
func IsEncrypted(object placed.Value) bool { return object.Get("sops", "mac").Exists() }

// Decrypted returns an object without its SOPS metadata, and with [Unknown] for each encrypted value.
func Decrypted(object placed.Value) placed.Value {
	if !IsEncrypted(object) {
		return object
	}
	return object.Becomes(fieldpath.New("sops").Without(object.Data)).MapTexts(withoutCiphertext)
}

func withoutCiphertext(text string) string { return Ciphertext.ReplaceAllString(text, Unknown) }

// Entries returns the decoded data of a ConfigMap or a Secret.
func Entries(object placed.Value) map[string]placed.Value {
	entries := map[string]placed.Value{}
	for _, field := range []string{"data", "stringData"} {
		for _, key := range object.Get(field).Keys() {
			entry := object.Get(field, key)
			text := entry.Text()
			isEncoded := field == "data" && object.Text("kind") == "Secret" && !IsUnknown(text)
			if decoded, err := base64.StdEncoding.DecodeString(text); isEncoded && err == nil {
				text = string(decoded)
			}
			if text != "" && Ciphertext.FindString(text) == text { // it came from a generator's encrypted env file
				text = withoutCiphertext(text)
			}
			entries[key] = entry.Becomes(text)
		}
	}
	return entries
}
