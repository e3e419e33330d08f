package validate

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"helm-validate/internal/base/fieldpath"
)

// secretHider returns a function that removes a Secret's data from a text, in any encoding that a server or a
// webhook may have printed it in.
func secretHider(r Request) func(string) string {
	var secrets []string
	for _, object := range []map[string]any{r.Object, r.Installed, r.Live} {
		if m := newManifest(object); m.isSecret(fieldpath.New("data")) {
			for path, value := range fieldpath.Walk(object) {
				text := fieldpath.String(value)
				if text != "" && m.isSecret(path) && !isIdentity(path) && path[0].Key != "immutable" {
					secrets = append(secrets, spellings(text)...)
				}
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	secrets = slices.Compact(secrets)
	return func(text string) string {
		for _, secret := range secrets {
			text = hideIn(text, secret)
		}
		return text
	}
}

// spellings returns a secret as plain text, in base64, and with the escapes of Go and JSON.
func spellings(secret string) []string {
	plain := []string{secret}
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil {
		plain = append(plain, string(decoded))
	}
	all := []string{base64.StdEncoding.EncodeToString([]byte(secret))}
	for _, text := range plain {
		inGo := strconv.Quote(text)
		inJSON, _ := json.Marshal(text) // cannot fail for a string
		all = append(all, text, strings.TrimSpace(text), inGo[1:len(inGo)-1], string(inJSON[1:len(inJSON)-1]))
	}
	return slices.DeleteFunc(all, func(text string) bool { return strings.TrimSpace(text) == "" })
}

// hideIn replaces a secret in a text. A very short secret is replaced only as a whole word, because it would also
// match parts of unrelated words.
func hideIn(text, secret string) string {
	const hidden, shortest = "***", 4
	if len(secret) >= shortest || !utf8.ValidString(secret) {
		return strings.ReplaceAll(text, secret, hidden)
	}
	return regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(secret)+`(\W|$)`).ReplaceAllString(text, "${1}"+hidden+"${2}")
}
