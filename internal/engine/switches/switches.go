// Package switches finds a switch: a boolean value, such as viewer.enabled, that keeps a chart from rendering an
// object. If the chart refers to an object that a switch has turned off, the reference is probably a mistake. Without
// such a switch, the user may provide the object.
package switches

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// A Search looks for switches in one release. It does no work until a method is called, and is safe for concurrent use.
type Search struct {
	release   *renderer.Release
	documents []*renderer.Document
	panics    *panics.Log
	texts     func() map[string]bool
	byKind    once.PerKey[string, []candidate]
	rendered  once.PerKey[string, referent.Set] // by the key and the template of a candidate
}

// NewSearch returns a search in a release that has rendered the given documents.
func NewSearch(release *renderer.Release, documents []*renderer.Document, log *panics.Log) *Search {
	s := &Search{release: release, documents: documents, panics: log}
	s.texts = sync.OnceValue(func() map[string]bool {
		texts := map[string]bool{}
		fieldpath.Visit(release.Values(), func(_ fieldpath.Path, value any) {
			texts[fieldpath.As[string](value)] = true
		})
		return texts
	})
	return s
}

// InValues reports whether one of the release's values is exactly this name.
func (s *Search) InValues(name string) bool { return s.texts()[name] }

// maxTrials limits how many switches are flipped and rendered for one object.
const maxTrials = 4

// Find returns the key of a boolean value that, when flipped, makes the chart render the object id. It returns "" if
// there is none. If setByUser is true, it only tries the keys in the user's values.
func (s *Search) Find(id referent.ID, setByUser bool) string {
	if s.InValues(id.Name) {
		return "" // the user has named an object of their own
	}
	// Testing a switch takes a slow render, so try only the switches whose key has a word of the object's name.
	all := s.byKind.Get(id.Kind, func() []candidate { return s.candidates(id.Kind) })
	candidates := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool {
		return !sharesWord(id.Name, c.key) || setByUser && c.key.At(s.release.UserValues.Merged) == nil
	})
	for _, c := range candidates[:min(len(candidates), maxTrials)] {
		objects, _ := s.rendered.Do(c.key.String()+" "+c.template, func() (objects referent.Set, _ error) {
			s.panics.Run(func() { objects = s.render(c) })
			return objects, nil
		})
		if objects[id] != nil {
			return c.key.String()
		}
	}
	return ""
}

// A candidate is a switch, with a template that it may turn on.
type candidate struct {
	key      fieldpath.Path
	template string
}

var (
	condition = regexp.MustCompile(`\{\{-? *(?:else )?if .*`)
	valueKey  = regexp.MustCompile(`\.Values\.([\w.]+)`)
	// ownObject matches the keys with which a user says that they provide the object themselves.
	ownObject = regexp.MustCompile(`(?i)create|existing|external|manage|secret|configmap|account|rbac|generate`)
)

// candidates finds the templates whose text has more objects of a kind than their output, and returns the switches that
// those templates test.
func (s *Search) candidates(kind string) (found []candidate) {
	printed := map[string]int{}
	for _, d := range s.documents {
		if d.Head().Kind == kind {
			printed[d.Template]++
		}
	}
	kindLine := "kind: " + kind + "\n"
	for _, name := range slices.Sorted(maps.Keys(s.release.Index.Templates)) {
		t := s.release.Index.Templates[name]
		if t.Partial() || strings.Count(t.Text, kindLine) <= printed[name] {
			continue
		}
		for _, key := range s.guards(t, t.Text[:strings.LastIndex(t.Text, kindLine)]) {
			_, isSwitch := key.At(s.release.Values()).(bool)
			if isSwitch && !ownObject.MatchString(key.String()) {
				found = append(found, candidate{key, name})
			}
		}
	}
	return found
}

// guards returns the key that enables a template's subchart if the subchart is disabled. Otherwise it returns the keys
// that are tested by the conditions in text.
func (s *Search) guards(t *chartindex.Template, text string) (keys []fieldpath.Path) {
	if chart := t.Component; !s.release.Enabled[chart.Path] {
		first, _, _ := strings.Cut(chart.Dependency.Condition, ",")
		return []fieldpath.Path{chart.Parent.Prefix.Join(chartindex.Dotted(strings.TrimSpace(first)))}
	}
	for _, line := range condition.FindAllString(text, -1) {
		for _, match := range valueKey.FindAllStringSubmatch(line, -1) {
			key := t.Component.Prefix.Join(chartindex.Dotted(match[1]))
			if !slices.ContainsFunc(keys, func(other fieldpath.Path) bool { return slices.Equal(key, other) }) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// sharesWord reports whether a key has one of the words of an object's name, as viewer.enabled has for shop-viewer.
func sharesWord(name string, key fieldpath.Path) bool {
	const shortestWord = 2
	text := strings.ToLower(key.String())
	return slices.ContainsFunc(strings.Split(name, "-"), func(word string) bool {
		return len(word) >= shortestWord && strings.Contains(text, word)
	})
}

// render returns the objects that the candidate's template renders with the switch flipped.
func (s *Search) render(c candidate) referent.Set {
	release, err := rerender.With(s.release, c.key, c.key.At(s.release.Values()) == false)
	if err != nil {
		return nil
	}
	documents, _ := release.Redo(renderer.Change{}, c.template) // a template that fails provides nothing
	objects := referent.Set{}
	for _, d := range documents {
		objects.Add(referent.Of(d.Object(), release.Options.Namespace)...)
	}
	return objects
}
