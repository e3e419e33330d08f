package diagnose

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

const (
	// shortestSecret keeps "1" and "yes" in messages.
	shortestSecret = 4
	// distinctive texts are hidden even inside a longer word.
	distinctive = 8
)

var secretKey = regexp.MustCompile(`(?i)(password|passwd|passphrase|token|secret|apikey|accesskey|privatekey|secretkey|credentials?)$`)

// secretTexts returns the data of the Secrets, and the values that went into it or are
// named like a secret. The longest come first.
func secretTexts(documents []*renderer.Document, values map[string]any) []string {
	var data []string
	var names strings.Builder
	for _, d := range documents {
		names.WriteString(d.String() + " ")
		if !holdsSecret(d) {
			continue
		}
		for _, text := range dataOf(d) {
			data = append(data, text)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				data = append(data, strings.TrimSpace(string(decoded)))
			}
		}
	}
	texts, all := long(data), strings.Join(data, "\x00")
	for key, value := range fieldpath.Walk(values) {
		text := scalarText(value)
		isName := strings.HasPrefix(key.Field(), "existing") || strings.Contains(key.Field(), "Pull")
		if len(text) >= distinctive && strings.Contains(all, text) || len(text) >= shortestSecret && !isName && secretKey.MatchString(key.Field()) {
			texts = append(texts, text)
		}
	}
	for _, text := range texts {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= 2*distinctive && line != text {
				texts = append(texts, line)
			}
		}
	}
	// A user name that is a part of the objects' names is in every message anyway.
	texts = slices.DeleteFunc(long(texts), func(text string) bool { return strings.Contains(names.String(), text) })
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(texts)
}

// dataOf takes, of a Secret that cannot be read, the value of each line from its data on.
func dataOf(secret *renderer.Document) (texts []string) {
	for path, value := range fieldpath.Walk(secret.Object()) {
		if len(path) > 0 && !slices.Contains([]string{"apiVersion", "kind", "metadata", "type"}, path[0].Key) {
			texts = append(texts, scalarText(value))
		}
	}
	if start := secretData.FindStringIndex(secret.Text); start != nil && secret.Broken() {
		for _, line := range yamldoc.Outline(secret.Text[start[1]:]) {
			key, value := line.Pair()
			texts = append(texts, cmp.Or(value, key))
		}
	}
	return texts
}

// long leaves out the texts that are too common to tell anything.
func long(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		return len(text) < shortestSecret || text == "true" || text == "false"
	})
}

// hide replaces each of the words in a text, also where it is quoted with escapes.
func hide(text string, words []string) string {
	for _, word := range words {
		if word == "" || len(word) > len(text) {
			continue
		}
		if strings.Contains(text, `\`) {
			quoted := strconv.Quote(word)
			text = hideWord(text, quoted[1:len(quoted)-1])
		}
		text = hideWord(text, word)
	}
	return text
}

func hideWord(text, word string) string {
	if !strings.Contains(text, word) {
		return text
	} else if len(word) >= distinctive {
		return strings.ReplaceAll(text, word, hidden)
	}
	alone := regexp.MustCompile(`(^|[^\pL\pN\[-])` + regexp.QuoteMeta(strings.ToValidUTF8(word, "")) + `($|[^\pL\pN])`)
	return alone.ReplaceAllString(text, "${1}"+hidden+"${2}")
}
