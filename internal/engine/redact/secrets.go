package redact

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

// Secrets collects what one job must not print. It is safe for concurrent use, and the zero
// value is ready.
type Secrets struct {
	mutex sync.Mutex
	// data maps each text in a Secret to what the names of its keys suggest about it.
	data map[string]label
	// lookedUp holds the data of the Secrets that templates have read with lookup.
	lookedUp map[string]bool
	// variables maps the name of a variable from a Secret to the texts that it was replaced with.
	variables map[string][]string
	values    []map[string]any
	flags     []string
	// names holds the names of objects. public holds the names that are never hidden, such as those of the
	// release and of the templates.
	names, public map[string]bool

	// These caches hold what has been worked out from charts, so that several redactors share it.
	charts   once.PerKey[*renderer.Release, chartText]
	inputs   once.PerKey[releaseTemplate, []fieldpath.Path]
	outlines once.PerKey[*renderer.File, outline]
}

// A label records what the keys that hold a secret text are called. isName is set for a key such as username, and
// isPassword for one such as adminPassword.
type label struct{ isName, isPassword bool }

func (l label) with(key string) label {
	return label{isName: l.isName || isNameKey(key), isPassword: l.isPassword || isPasswordKey(key)}
}

var (
	secretKind = regexp.MustCompile(`(?i)kind"?:\s*["']?Secret\b`)
	secretData = regexp.MustCompile(`(?m)^"?(data|stringData)"?:`)
	// publicFields are the top-level fields of a Secret that hold none of its data.
	publicFields = []string{"apiVersion", "kind", "metadata", "type", "immutable"}
)

// MentionsSecret reports whether a file has a Secret in it.
func MentionsSecret(file *renderer.File) bool { return file != nil && mentionsSecret(file.Text) }

// mentionsSecret reports whether a text has "kind: Secret". It tries the pattern only near
// the word, which is much faster in a long text.
func mentionsSecret(text string) bool {
	const word, reach = "ecret", 24
	for at := range offsetsOf(text, word) {
		near := text[max(at-reach, 0):min(at+len(word)+1, len(text))]
		if strings.Contains(near, "ind") && secretKind.MatchString(near) {
			return true
		}
	}
	return false
}

func mayHaveSecretData(text string) bool {
	return mentionsSecret(text) || strings.Contains(text, "stringData")
}

// HoldsSecret reports whether a document is a Secret. A document that does not parse counts as a Secret
// if its file contains one.
func HoldsSecret(d *renderer.Document) bool {
	if kind := d.Head().Kind; kind != "" && len(d.Duplicates()) == 0 {
		hasStringData := strings.Contains(d.Text, "stringData") && d.Object()["stringData"] != nil
		return hasStringData || strings.EqualFold(kind, "Secret") || spelling.IsSimilar(kind, "Secret")
	}
	if strings.Contains(d.Text, "kind:") {
		return mayHaveSecretData(d.Text)
	}
	return d.Source() == nil || secretData.MatchString(d.Text) || MentionsSecret(d.Source())
}

// lock locks the mutex, and creates the maps on first use.
func (s *Secrets) lock() (unlock func()) {
	s.mutex.Lock()
	if s.data == nil {
		s.data = map[string]label{}
		s.variables = map[string][]string{}
		s.lookedUp = map[string]bool{}
		s.names = map[string]bool{}
		s.public = map[string]bool{}
	}
	return s.mutex.Unlock
}

// AddDocuments collects the data of the Secrets among the documents.
func (s *Secrets) AddDocuments(documents []*renderer.Document) {
	defer s.lock()()
	for _, d := range documents {
		head := d.Head()
		s.names[head.Kind+" "+head.Name+" "+head.Namespace] = true
		s.public[d.Template] = true
		if !HoldsSecret(d) {
			continue
		}
		s.addSecret(d.Object())
		// If a Secret does not parse, treat every line after its data key as data.
		if start := secretData.FindStringIndex(d.Text); start != nil && d.Broken() {
			for _, line := range yamldoc.ContentLines(d.Text[start[1]:]) {
				key, value := line.Pair()
				s.addData(key, cmp.Or(value, key))
			}
		}
	}
}

// AddObject collects the data of an object, if it is a Secret.
func (s *Secrets) AddObject(object map[string]any) {
	defer s.lock()()
	if object["kind"] == "Secret" {
		s.addSecret(object)
	}
}

// AddLookup collects the data in the result of a lookup, which is a Secret or a list of Secrets.
func (s *Secrets) AddLookup(result map[string]any) {
	defer s.lock()()
	for _, secret := range append([]any{result}, fieldpath.As[[]any](result, "items")...) {
		for key, value := range fieldpath.As[map[string]any](secret, "data") {
			for _, text := range s.addData(key, fieldpath.As[string](value)) {
				s.lookedUp[text] = true
			}
		}
	}
}

// AddVariables collects values that a deployment tool has read from Secrets, by their names.
func (s *Secrets) AddVariables(variables map[string]any) {
	defer s.lock()()
	for path, value := range fieldpath.Walk(variables) {
		if text, isScalar := fieldpath.Text(value); isScalar && !slices.Contains(s.variables[path.Field()], text) {
			s.variables[path.Field()] = append(s.variables[path.Field()], text)
			s.addData(path.Field(), text)
		}
	}
}

func (s *Secrets) addSecret(secret map[string]any) {
	for path, value := range fieldpath.Walk(secret) {
		if len(path) > 0 && !slices.Contains(publicFields, path[0].Key) {
			s.addData(path.Field(), fieldpath.String(value))
			s.addData("", valueInKey(path.Field()))
		}
	}
}

// addData records a text and, if it is base64, the decoded text. It returns the text and its decoded form.
func (s *Secrets) addData(key, text string) []string {
	texts := []string{text}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		texts = append(texts, strings.TrimSpace(string(decoded)))
	}
	for _, text := range searchable(texts) {
		s.data[text] = s.data[text].with(key)
	}
	return texts
}

// AddValues collects the values that are in a Secret's data, or are named like a password.
func (s *Secrets) AddValues(values map[string]any) {
	defer s.lock()()
	s.values = append(s.values, values)
}

// AddFlags collects the texts that were given with --set and the flags like it.
func (s *Secrets) AddFlags(texts []string) {
	defer s.lock()()
	s.flags = append(s.flags, texts...)
}

// AddPublic records a name that every report shows, so that it is never hidden.
func (s *Secrets) AddPublic(name string) {
	defer s.lock()()
	s.public[name] = true
}

// labels returns the texts to search for: the data of Secrets, and the values that are secret.
func (s *Secrets) labels() map[string]label {
	labels, others := maps.Clone(s.data), map[string]label{}
	for _, values := range s.values {
		for key, value := range fieldpath.Walk(values) {
			text := fieldpath.String(value)
			if joined := valueInKey(key.Field()); value == nil && joined != "" {
				labels[joined] = label{}
			}
			switch {
			case len(text) < minLength:
			case isNamedLikePassword(key, values):
				_, inSecret := s.data[text]
				// A key such as tlsSecret may hold just the name of a Secret.
				mayBeName := !inSecret && endsWithAny(key.Field(), []string{"secret"})
				labels[text] = label{isName: labels[text].isName || mayBeName, isPassword: inSecret || !mayBeName}
			case len(text) >= distinctiveLength:
				others[text] = others[text].with(key.Field())
			}
		}
	}
	for text := range occurring(slices.Collect(maps.Keys(others)), s.data) {
		labels[text] = label{isName: labels[text].isName || others[text].isName, isPassword: labels[text].isPassword}
	}
	// Do not hide a user name that is part of an object's name, because every message shows that name.
	all := slices.Sorted(maps.Keys(labels))
	inNames, public := occurring(all, s.names), occurring(all, s.public)
	maps.DeleteFunc(labels, func(text string, l label) bool { return public[text] || inNames[text] && l.isName })
	return labels
}

// occurring returns the set of those texts that occur within some key of the map places.
func occurring[Any any](texts []string, places map[string]Any) map[string]bool {
	found := map[string]bool{}
	if len(places) == 0 {
		return found
	}
	m := newMatcher(texts)
	for place := range places {
		for _, spelling := range textsAt(place, m.find(place)) {
			found[m.originals[spelling]] = true
		}
	}
	return found
}

// withLongLines returns the texts and each of their long lines, because a report shows single lines.
func withLongLines(texts []string) []string {
	lines := slices.DeleteFunc(linesOf(texts), func(line string) bool { return len(line) < 2*distinctiveLength })
	return slices.Concat(texts, lines)
}

// linesOf returns the lines of texts, without the white space around them.
func linesOf(texts []string) (lines []string) {
	for _, text := range texts {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
