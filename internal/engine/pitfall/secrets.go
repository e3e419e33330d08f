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
	// meantEncoded matches the keys of a Secret whose values a program expects in base64.
	meantEncoded = regexp.MustCompile(`(?i)base.?64|b64|encoded|auth$|cookie|fernet|encryption`)
	// namesCredential matches the keys of user names and passwords. People choose those, so they are rarely base64.
	namesCredential = regexp.MustCompile(`(?i)(password|passwd|pass|user|username)$`)
)

// checkSecrets checks each entry of a Secret as a program would read it. No message quotes the data.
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

// sourceOf returns the setting that a field is printed from. It tries only the settings whose value is one of texts.
func (r *review) sourceOf(at field, texts ...string) (source renderer.Setting, found bool) {
	if !r.spendOnSearch(searchesInWalk * (len(at.document.Text) + trialOverhead)) {
		return renderer.Setting{}, false
	}
	for _, setting := range r.settings(keysWhere(r.values, func(_ path, value any) bool {
		text, isText := value.(string)
		return isText && slices.Contains(texts, text)
	})) {
		changesField := func(c change) bool {
			return c.document != nil && c.document.Head() == at.document.Head() && slices.Equal(c.path, at.path)
		}
		if slices.ContainsFunc(r.try(setting.Key, encode(marker)).changes, changesField) {
			return setting, true
		}
	}
	return renderer.Setting{}, false
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// checkEncoding warns if text, which a program reads from the Secret, is still in base64.
func (r *review) checkEncoding(at field, text string) {
	inner, name := meaning.DecodedText(text), at.path.Field()
	// A short password can be valid base64 by chance, unless it ends in padding.
	const unmistakable = 16
	if inner == "" || len(text) < unmistakable && !strings.HasSuffix(text, "=") || meantEncoded.MatchString(name) {
		return
	}
	// Charts generate keys by encoding random text twice, so warn only if the text comes from a value.
	setting, found := r.sourceOf(at, inner, text, encode(text))
	if !found || meantEncoded.MatchString(setting.Key.Field()) {
		return
	}
	w := warning{rule: rule.EncodedTwice, setting: setting, field: at, origin: at.origin("", 0), templateAtFault: true}
	switch {
	case r.value(setting.Key) != inner:
		if !namesCredential.MatchString(name) && !strings.HasPrefix(inner, "-----BEGIN ") {
			return // a token or a key may be base64 on purpose
		}
		w.templateAtFault, w.hint = false, "set the value without encoding it"
		w.message = fmt.Sprintf("%s is encoded once too often, so a program reads base64 from the Secret's %s",
			setting.Key, name)
	case at.path[0].Key == "stringData":
		w.message = setting.Key.String() +
			" is encoded under stringData, which takes plain text, so a program reads base64"
		w.hint = "leave out b64enc, or put the key under data"
	default:
		w.message = fmt.Sprintf("%s is encoded twice, so a program reads base64", setting.Key)
		w.hint = "leave out one b64enc"
	}
	r.warn(w)
}

// checkLineEnd warns if a single word that becomes an environment variable ends in a newline.
func (r *review) checkLineEnd(at field, text string) {
	word, hasEnd := strings.CutSuffix(text, "\n")
	word = strings.TrimSuffix(word, "\r")
	// Anything longer than a word is probably read by a parser, which ignores the newline.
	isWord := word != "" && !strings.ContainsFunc(word, unicode.IsSpace) && !strings.ContainsAny(word[:1], "{[<")
	if !hasEnd || !isWord || !r.becomesVariable(at) {
		return
	}
	const mistake = " ends in a line end, which a container gets as part of the variable"
	w := warning{
		rule: rule.SecretLineEnd, field: at, origin: at.origin("", 0),
		message: "the Secret's " + at.path.Field() + mistake, hint: "pipe the text through trim",
	}
	if setting, found := r.sourceOf(at, text, encode(text)); found {
		w.setting, w.message = setting, setting.Key.String()+mistake
		switch {
		case r.value(setting.Key) != text:
			w.hint = "encode it without one, as with echo -n"
		case setting.Value.File != nil:
			w.hint = "start the block with |- or write the value on the line of its key"
		default:
			w.hint = "remove the line end from the file or the flag"
		}
	}
	r.warn(w)
}

// becomesVariable reports whether a container of the release has the Secret's key in its environment.
func (r *review) becomesVariable(at field) bool {
	secret, found := at.document.Head().Name, false
	for _, p := range r.output() {
		if !r.spendOnSearch(len(p.Text)) || !p.has("secretKeyRef") && !p.has("secretRef") ||
			!r.spendOnSearch(searchesInWalk*len(p.Text)) {
			continue
		}
		fieldpath.Visit(p.Object(), func(where path, reference any) {
			if fieldpath.As[string](reference, "name") == secret {
				takesKey := where.Field() == "secretKeyRef" && fieldpath.As[string](reference, "key") == at.path.Field()
				takesAll := where.Field() == "secretRef" && where.Parent().Field() == "envFrom"
				found = found || takesKey || takesAll
			}
		})
	}
	return found
}
