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
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

// Secrets gathers what one job must not print. It is safe for concurrent use, and the zero
// value is ready.
type Secrets struct {
	mutex sync.Mutex
	// data holds the texts in Secrets, each with whether its key says that it is only a name.
	data   map[string]bool
	values []map[string]any
	flags  []string
	// names are those of objects, and public those of the release and of templates.
	names, public map[string]bool
}

var (
	secretKind = regexp.MustCompile(`(?i)kind"?:\s*["']?Secret\b`)
	secretData = regexp.MustCompile(`(?m)^"?(data|stringData)"?:`)
	nameKey    = regexp.MustCompile(`(?i)(user|name|namespace|database|db|host|type|provider)$`)
	secretKey  = regexp.MustCompile(`(?i)(password|passwd|passphrase|token|secret|api.?key|access.?key|private.?key|secret.?key|credentials?)$`)
)

// MentionsSecret reports whether a template has a Secret in it.
func MentionsSecret(file *renderer.File) bool {
	return file != nil && secretKind.MatchString(file.Text)
}

// HoldsSecret takes any unreadable piece of a file with a Secret for a part of that Secret.
func HoldsSecret(d *renderer.Document) bool {
	if kind := d.Head().Kind; kind != "" && len(d.Duplicates()) == 0 {
		hasStringData := strings.Contains(d.Text, "stringData") && d.Object()["stringData"] != nil
		return hasStringData || strings.EqualFold(kind, "Secret") || spelling.IsSlip(kind, "Secret")
	}
	if strings.Contains(d.Text, "kind:") {
		return secretKind.MatchString(d.Text) || strings.Contains(d.Text, "stringData")
	}
	return d.Source() == nil || secretData.MatchString(d.Text) || MentionsSecret(d.Source())
}

func (s *Secrets) lock() (unlock func()) {
	s.mutex.Lock()
	if s.data == nil {
		s.data, s.names, s.public = map[string]bool{}, map[string]bool{}, map[string]bool{}
	}
	return s.mutex.Unlock
}

// AddDocuments takes the data of the Secrets among them.
func (s *Secrets) AddDocuments(documents []*renderer.Document) {
	defer s.lock()()
	for _, d := range documents {
		head := d.Head()
		s.names[head.Kind+" "+head.Name+" "+head.Namespace], s.public[d.Template] = true, true
		if !HoldsSecret(d) {
			continue
		}
		s.addObject(d.Object())
		// Of a Secret that cannot be read, each line from its data on is taken for data.
		if start := secretData.FindStringIndex(d.Text); start != nil && d.Broken() {
			for _, line := range yamldoc.Outline(d.Text[start[1]:]) {
				key, value := line.Pair()
				s.addData(key, cmp.Or(value, key))
			}
		}
	}
}

// AddObject takes the data of an object, if it is a Secret.
func (s *Secrets) AddObject(object map[string]any) {
	defer s.lock()()
	if object["kind"] == "Secret" {
		s.addObject(object)
	}
}

func (s *Secrets) addObject(secret map[string]any) {
	for path, value := range fieldpath.Walk(secret) {
		if len(path) > 0 && !slices.Contains([]string{"apiVersion", "kind", "metadata", "type"}, path[0].Key) {
			text, _ := fieldpath.Text(value)
			s.addData(path.Field(), text)
		}
	}
}

func (s *Secrets) addData(key, text string) {
	texts := []string{text}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		texts = append(texts, strings.TrimSpace(string(decoded)))
	}
	for _, text := range long(texts) {
		s.data[text] = s.data[text] || nameKey.MatchString(key)
	}
}

// AddValues takes those that went into a Secret, or are named like one.
func (s *Secrets) AddValues(values map[string]any) {
	defer s.lock()()
	s.values = append(s.values, values)
}

// AddFlags takes the texts that were given with --set and its kin.
func (s *Secrets) AddFlags(texts []string) {
	defer s.lock()()
	s.flags = append(s.flags, long(texts)...)
}

// AddPublic takes a name that any report shows, so that there is no use in hiding it.
func (s *Secrets) AddPublic(name string) {
	defer s.lock()()
	s.public[name] = true
}

// texts returns the data of the Secrets, and the values that are secret.
func (s *Secrets) texts() []string {
	isName, others := maps.Clone(s.data), map[string]bool{}
	for _, values := range s.values {
		for key, value := range fieldpath.Walk(values) {
			text, _ := fieldpath.Text(value)
			if len(text) >= shortest && isSecretKey(key.Field()) {
				_, inSecret := s.data[text]
				isName[text] = isName[text] || !inSecret && strings.HasSuffix(strings.ToLower(key.Field()), "secret") // as tlsSecret may name one
			} else if len(text) >= distinctive {
				others[text] = others[text] || nameKey.MatchString(key.Field()) || strings.HasSuffix(key.Field(), "Override")
			}
		}
	}
	for text := range occurring(slices.Collect(maps.Keys(others)), s.data) {
		isName[text] = isName[text] || others[text]
	}
	// A user name that is a part of the objects' names is in every message anyway.
	all := slices.Sorted(maps.Keys(isName))
	inNames, public := occurring(all, s.names), occurring(all, s.public)
	all = slices.DeleteFunc(all, func(text string) bool { return public[text] || inNames[text] && isName[text] })
	return append(all, linesOf(all)...)
}

func isSecretKey(name string) bool {
	namesAnObject := strings.HasPrefix(name, "existing") || strings.Contains(name, "Pull")
	return !namesAnObject && secretKey.MatchString(name)
}

// occurring returns those of the texts that stand in any of the places.
func occurring(texts []string, places map[string]bool) map[string]bool {
	m, found := newMatcher(texts), map[string]bool{}
	for place := range places {
		for start, end := range m.find(place) {
			found[m.originals[place[start:end]]] = true
		}
	}
	return found
}

// linesOf returns the longer lines of the texts that have several, since a report shows single lines.
func linesOf(texts []string) (lines []string) {
	for _, text := range texts {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= 2*distinctive && line != text {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
