package pitfall

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/meaning"
	"helm-validate/renderer"
)

var (
	// meantEncoded matches the names of data that a program wants in base64.
	meantEncoded = regexp.MustCompile(`(?i)base.?64|b64|encoded|auth$|cookie|fernet|encryption`)
	typedByHand  = regexp.MustCompile(`(?i)(password|passwd|pass|user|username)$`)
)

// checkSecrets looks at each text as a program gets it from a Secret. No message quotes one.
func (r *review) checkSecrets() {
	for _, p := range r.output() {
		if p.Head().Kind != "Secret" {
			continue
		}
		object := meaning.Decoded(p.Document)
		for _, section := range []string{"data", "stringData"} {
			for step, value := range fieldpath.Children(object[section]) {
				at := field{p.Document, fieldpath.New(section, step.Key)}
				r.checkEncoding(at, fieldpath.As[string](value))
				r.checkLineEnd(at, fieldpath.As[string](value))
			}
		}
	}
}

// decodedText returns what a text in base64 stands for, if that is text as well, or "".
func decodedText(text string) string {
	decoded, err := base64.StdEncoding.Strict().DecodeString(text)
	// A short password can be such base64 by chance, but hardly with padding.
	const unmistakable = 16
	if err != nil || len(text) < unmistakable && !strings.HasSuffix(text, "=") ||
		slices.ContainsFunc(decoded, func(b byte) bool { return b > '~' || b < ' ' && b != '\n' }) {
		return ""
	}
	return string(decoded)
}

// sourceOf returns the setting that has one of the texts, and on which the field depends.
func (r *review) sourceOf(at field, texts ...string) (source renderer.Setting, found bool) {
	if !r.spendOnSearch(searchesInWalk * (len(at.document.Text) + trialOverhead)) {
		return renderer.Setting{}, false
	}
	for _, setting := range r.settings(keysWhere(r.values, func(_ path, value any) bool {
		text, isText := value.(string)
		return isText && slices.Contains(texts, text)
	})) {
		if slices.ContainsFunc(r.try(setting.Key, encode(marker)).changes, func(c change) bool {
			return c.document != nil && c.document.Head() == at.document.Head() && slices.Equal(c.path, at.path)
		}) {
			return setting, true
		}
	}
	return renderer.Setting{}, false
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func (r *review) checkEncoding(at field, text string) {
	inner, name := decodedText(text), at.path.Field()
	if inner == "" || meantEncoded.MatchString(name) {
		return
	}
	// Random text that is encoded twice is in no value, and is how charts make keys.
	setting, found := r.sourceOf(at, inner, text, encode(text))
	if !found || meantEncoded.MatchString(setting.Key.Field()) {
		return
	}
	w := warning{rule: rule.EncodedTwice, setting: setting, field: at, origin: at.origin("", 0), templateAtFault: true}
	switch {
	case r.value(setting.Key) != inner:
		if !typedByHand.MatchString(name) && !strings.HasPrefix(inner, "-----BEGIN ") {
			return // a token or a key may well be base64
		}
		w.templateAtFault, w.hint = false, "give the text as it is before that encoding"
		w.message = fmt.Sprintf("%s is in base64 once too often, so a program reads base64 from the Secret's %s", setting.Key, name)
	case at.path[0].Key == "stringData":
		w.message = fmt.Sprintf("%s is encoded under stringData, which takes plain text, so a program reads base64", setting.Key)
		w.hint = "leave out b64enc, or put the key under data"
	default:
		w.message, w.hint = fmt.Sprintf("%s is encoded twice, so a program reads base64", setting.Key), "leave out one b64enc"
	}
	r.warn(w)
}

func (r *review) checkLineEnd(at field, text string) {
	word, hasEnd := strings.CutSuffix(text, "\n")
	word = strings.TrimSuffix(word, "\r")
	// Whatever has more than a word is read by a parser, which takes no harm.
	if !hasEnd || word == "" || strings.ContainsFunc(word, unicode.IsSpace) || strings.ContainsAny(word[:1], "{[<") || !r.becomesVariable(at) {
		return
	}
	w := warning{
		rule: rule.SecretLineEnd, field: at, origin: at.origin("", 0), hint: "put the text through trim",
		message: fmt.Sprintf("the Secret's %s ends in a line end, which a container gets as a part of the variable", at.path.Field()),
	}
	if setting, found := r.sourceOf(at, text, encode(text)); found {
		w.setting, w.message = setting, fmt.Sprintf("%s ends in a line end, which a container gets as a part of the variable", setting.Key)
		switch {
		case r.value(setting.Key) != text:
			w.hint = "encode it without one, as with echo -n"
		case setting.Value.File != nil:
			w.hint = "start the block with |- or write the value on the line of its key"
		default:
			w.hint = "take the line end off the file or the flag"
		}
	}
	r.warn(w)
}

// becomesVariable reports whether a container of the release has the Secret's key in its environment.
func (r *review) becomesVariable(at field) bool {
	secret, found := at.document.Head().Name, false
	for _, p := range r.output() {
		if !r.spendOnSearch(len(p.Text)) || !p.has("secretKeyRef") && !p.has("secretRef") || !r.spendOnSearch(searchesInWalk*len(p.Text)) {
			continue
		}
		fieldpath.Visit(p.Object(), func(where path, reference any) {
			if fieldpath.As[string](reference, "name") == secret {
				found = found || where.Field() == "secretKeyRef" && fieldpath.As[string](reference, "key") == at.path.Field() ||
					where.Field() == "secretRef" && where.Parent().Field() == "envFrom"
			}
		})
	}
	return found
}
