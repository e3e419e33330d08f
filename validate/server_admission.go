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

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"helm-validate/internal/base/apistatus"
	"helm-validate/internal/base/fieldpath"
)

var (
	namedField = regexp.MustCompile(`\b(?:spec|metadata|data|stringData)(?:\.[A-Za-z]\w*|\[\d+\])+`)
	// mention captures a word of a message, and any prefix that marks the word as a value, such as a quotation mark.
	mention = regexp.MustCompile("(?:(request is |limit is |with name |=|[\"'`])|\\b)([\\w][\\w./:@+-]*\\w|\\w)")
)

// clusterRefusal returns the problem for a refusal that depends on the cluster's policies, quotas or other objects.
func (a answer) clusterRefusal(status *metav1.Status) Problem {
	words := a.hide(cmp.Or(apistatus.Reason(status), string(status.Reason)))
	at := a.placeRefusal(status, words)
	p := Problem{Rule: ClusterRefusal, Path: at.path, AtKey: at.atKey, Evidence: []string{words},
		Message: "the cluster refuses " + a.String() + ": " + strings.Join(strings.Fields(words), " ")}
	if apistatus.LacksNamespace(status) {
		p.Hint = "create the namespace first, or add it to the chart"
	}
	return p
}

// placeRefusal returns the field that the server's message refers to. If there is none, it returns the field "kind".
func (a answer) placeRefusal(status *metav1.Status, words string) place {
	switch {
	case apistatus.LacksNamespace(status) && a.has(namespacePath):
		return place{path: namespacePath}
	case status.Reason == metav1.StatusReasonAlreadyExists:
		return place{path: namePath}
	case apistatus.LacksNamespace(status) || apistatus.LacksPermission(status):
		return place{path: kindPath}
	}
	words, _ = apistatus.Denial(words)
	var names []string
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			names = append(names, cause.Field)
		}
	}
	for _, name := range append(names, namedField.FindAllString(words, -1)...) {
		if path := a.resolve(name, nil); len(path) > 0 && a.has(path) {
			return place{path: path}
		}
	}
	return a.mentioned(words)
}

// mentioned returns the field whose value a message quotes, if there is exactly one. Otherwise it returns the field
// "kind". The name of a list item, such as a container, counts only if no other value is quoted, because a message
// usually gives that name only to say where the error is.
func (s manifest) mentioned(words string) place {
	quoted := map[string]bool{}
	for _, parts := range mention.FindAllStringSubmatch(words, -1) {
		word := parts[2]
		isProse := strings.Trim(word, "0123456789") == "" || !strings.ContainsAny(word, "0123456789./:-")
		quoted[word] = quoted[word] || parts[1] != "" || !isProse
	}
	found := map[string][]Path{}
	for path, value := range fieldpath.Walk(s.object) {
		_, isBool := value.(bool)
		if text, _ := fieldpath.Text(value); quoted[text] && !isBool && !s.isSecret(path) && !isIdentity(path) {
			found[text] = append(found[text], path)
		}
	}
	var values, names []place
	for _, paths := range found {
		switch path := paths[0]; {
		case len(paths) > 1:
		case path.Field() == "name" && len(path) > 1 && path[len(path)-2].InList:
			names = append(names, place{path, true})
		default:
			values = append(values, place{path: path})
		}
	}
	if len(values) == 0 {
		values = names
	}
	if len(values) != 1 {
		return place{path: kindPath}
	}
	return values[0]
}

// isIdentity reports whether a field is one of those that a message quotes only to identify the object.
func isIdentity(path Path) bool {
	identity := []Path{apiVersionPath, kindPath, namePath, namespacePath}
	return slices.ContainsFunc(identity, func(other Path) bool { return slices.Equal(other, path) })
}

// secretHider returns a function that removes a Secret's data from a text, in any encoding that a server or a
// webhook may have printed it in.
func secretHider(r Request) func(string) string {
	var secrets []string
	for _, object := range []map[string]any{r.Object, r.Installed, r.Live} {
		if s := newManifest(object); s.isSecret(fieldpath.New("data")) {
			for path, value := range fieldpath.Walk(object) {
				text, _ := fieldpath.Text(value)
				if text != "" && s.isSecret(path) && !isIdentity(path) && path[0].Key != "immutable" {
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
