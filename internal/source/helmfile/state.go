package helmfile

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// A state is the content of a helmfile, after its parts and bases have been merged.
type state struct {
	// folder is what relative paths are resolved against. For a file listed under `bases`, it is the folder of the
	// helmfile that lists the file.
	file, folder string
	// settings holds the top-level fields. Those that are lists merge differently, so they must be read from
	// state.lists instead.
	settings placed.Value
	// lists has the items of the top-level lists, by key.
	lists        map[string][]placed.Value
	templates    map[string]placed.Value
	environments map[string]environment
	values       stateValues
}

type environment struct {
	settings        placed.Value
	values, secrets []placed.Value
}

func newState(file, folder string) *state {
	return &state{
		file:         file,
		folder:       folder,
		lists:        map[string][]placed.Value{},
		templates:    map[string]placed.Value{},
		environments: map[string]environment{},
	}
}

// stateOf returns the state that one YAML document describes.
func stateOf(document placed.Value) *state {
	s := newState("", "")
	s.settings = document
	for _, key := range document.Keys() {
		if items := document.Items(key); items != nil {
			s.lists[key] = items
		}
	}
	for _, name := range document.Get("templates").Keys() {
		s.templates[name] = document.Get("templates", name)
	}
	for _, name := range document.Get("environments").Keys() {
		e := document.Get("environments", name)
		s.environments[name] = environment{e, e.Items("values"), e.Items("secrets")}
	}
	return s
}

// extend merges a state as helmfile merges bases: lists are appended.
func (s *state) extend(over *state) {
	s.settings = merge(s.settings, over.settings, nullIsUnset)
	maps.Copy(s.templates, over.templates)
	for key, items := range over.lists {
		s.lists[key] = slices.Concat(s.lists[key], items)
	}
	for name, upper := range over.environments {
		lower := s.environments[name]
		s.environments[name] = environment{
			settings: merge(lower.settings, upper.settings, nullIsUnset),
			values:   slices.Concat(lower.values, upper.values),
			secrets:  slices.Concat(lower.secrets, upper.secrets),
		}
	}
}

// override merges a state as helmfile merges the parts of one file: lists are replaced.
func (s *state) override(over *state) {
	s.settings = merge(s.settings, over.settings, nullIsUnset)
	maps.Copy(s.templates, over.templates)
	maps.Copy(s.lists, over.lists)
	maps.Copy(s.environments, over.environments)
	s.values = over.values
}

// load returns the state of a helmfile, or nil if it cannot be built. If the file is a base, the parameter base is the
// entry of `bases` that names it.
func (l *loader) load(file, folder string, values stateValues, base placed.Value) *state {
	content, err := l.open(file)
	if err != nil {
		l.fail(placeOf(l.target.Declared), err.Error(), "")
		return nil
	}
	isOld := path.Ext(file) != ".gotmpl" && isTemplate(content)
	if isOld {
		l.target.Note("a helmfile that has templates and no .gotmpl in its name was rendered, as before helmfile 1")
	}
	s := newState(file, folder)
	s.values = values
	for _, part := range parts(content) {
		if isOld {
			s.values = l.valuesAhead(part, s, base)
		}
		if isOld || path.Ext(file) == ".gotmpl" {
			rendered := l.renderYAML(part, l.contextOf(folder, s.values))
			if part = rendered.file; part == nil {
				l.target.Incomplete = true
				return nil
			}
			s.values.isGuessed = s.values.isGuessed || rendered.isGuessed
		}
		next := l.loadPart(part, s, base)
		if next == nil {
			return nil
		}
		s.override(next)
		if _, isDeclared := s.environments[l.environment]; !isDeclared && len(s.environments) > 0 &&
			!base.Exists() && l.environment != defaultEnvironment {
			return nil // helmfile skips the file
		}
	}
	return s
}

// escapedAction matches an action in backquotes, which the first render prints unchanged so that a release template can
// execute it later.
var escapedAction = regexp.MustCompile("\\{\\{-? *`\\{\\{")

// isTemplate reports whether a file only makes sense if it is rendered first.
func isTemplate(file *renderer.File) bool {
	if !strings.Contains(file.Text, "{{") {
		return false
	}
	_, failure := documents(file)
	return failure != nil && isAtAction(failure.Origin.Place) || escapedAction.MatchString(file.Text)
}

// isAtAction reports whether a YAML error may be caused by an action, on its line or just before it.
func isAtAction(at renderer.Place) bool {
	line, _ := at.Position()
	return strings.Contains(at.File.Text[at.File.Line(line-2).Start:at.File.Line(line+1).End], "{{")
}

// valuesAhead returns the values that a part of a helmfile declares, before the part is rendered for real. Before
// version 1, helmfile rendered each part twice, so that a part could use its own values.
func (l *loader) valuesAhead(part *renderer.File, s *state, base placed.Value) stateValues {
	quiet := newLoader(l.Repository, s.file, l.environment)
	c := l.contextOf(s.folder, s.values)
	c.isLenient = true
	if rendered := quiet.renderYAML(part, c); rendered.file != nil {
		if next := quiet.loadPart(rendered.file, s, base); next != nil {
			maps.Copy(l.declared, quiet.declared)
			return next.values
		}
	}
	values := s.values
	values.isOpen = true
	return values
}

var separator = regexp.MustCompile(`\n---\r?\n`)

// parts splits a helmfile at its --- lines. Each part is rendered with the values of those before it.
func parts(file *renderer.File) (parts []*renderer.File) {
	start := 0
	for _, match := range append(separator.FindAllStringIndex(file.Text, -1), []int{len(file.Text), 0}) {
		offset := start
		written := func(at renderer.Place) renderer.Origin {
			return renderer.Origin{Place: renderer.Place{File: file, Start: offset + at.Start, End: offset + at.End}}
		}
		parts = append(parts, textfile.Derive(file.Path, file.Text[start:match[0]], written))
		start = match[1]
	}
	return parts
}

// loadPart returns the state of a rendered part with its bases, or nil if it cannot be built.
func (l *loader) loadPart(part *renderer.File, before *state, base placed.Value) *state {
	all, failure := documents(part)
	if failure != nil {
		l.fail(failure.Origin.Place, failure.Message, "")
		return nil
	}
	own := newState(before.file, before.folder)
	for _, document := range all {
		if !l.fits(document, stateShape) {
			return nil
		}
		own.extend(stateOf(document))
	}
	for _, name := range slices.Sorted(maps.Keys(own.environments)) {
		l.declared[name] = true
		if !l.fits(own.environments[name].settings, environmentShape) {
			return nil
		}
	}
	s := newState(before.file, before.folder)
	s.values = before.values
	for _, entry := range own.lists["bases"] {
		if base.Exists() {
			l.fail(placeOf(entry), "a base cannot have bases", "list it in the helmfile, before "+base.Text())
			return nil
		}
		files, _ := l.find(s.folder, entry, "")
		if files == nil {
			return nil
		}
		loaded := l.load(files[0], s.folder, before.values, entry)
		if loaded == nil {
			return nil
		}
		s.extend(loaded)
		s.values.isGuessed = s.values.isGuessed || loaded.values.isGuessed
	}
	s.extend(own)
	if !l.loadValues(s) {
		return nil
	}
	return s
}

// A nesting is what a helmfile passes to one that it lists under `helmfiles`.
type nesting struct {
	overrides stateValues
	selectors []string
	// inherited has the parent's fields that the entry lists under `inherits`. It may be nil.
	inherited *state
}

// mostHelmfiles bounds the work for helmfiles that each include the next one many times.
const mostHelmfiles = 2000

// visit adds the releases of a helmfile, after those of the helmfiles that it includes.
func (l *loader) visit(file string, n nesting) {
	defer func(doubt string) { l.doubt = doubt }(l.doubt)
	s := l.load(file, path.Dir(file), n.overrides, placed.Value{})
	if s == nil {
		return
	}
	if len(s.environments) == 0 && l.environment != defaultEnvironment && !n.overrides.merged().Exists() {
		return // helmfile skips the file
	}
	if n.inherited != nil {
		n.inherited.extend(s)
		s.settings, s.lists, s.templates = n.inherited.settings, n.inherited.lists, n.inherited.templates
	}
	l.doubt = cmp.Or(l.doubt, l.doubtAbout(s))
	for _, repository := range s.lists["repositories"] {
		l.repositories[repository.Text("name")] = repository
	}
	l.visiting = append(l.visiting, file)
	for _, entry := range s.lists["helmfiles"] {
		l.include(s, entry, n.selectors)
	}
	l.visiting = l.visiting[:len(l.visiting)-1]
	var releases []placed.Value
	for _, entry := range s.lists["releases"] {
		releases = append(releases, l.addRelease(s, entry, n.selectors))
	}
	if n.selectors == nil && l.doubt == "" {
		l.checkNeeds(s, releases)
	}
}

// doubtAbout says why the releases of a state may not be the ones that are deployed, or returns "".
func (l *loader) doubtAbout(s *state) string {
	isBare := len(s.environments[defaultEnvironment].values) == 0 && !s.values.overrides.Exists()
	_, hasDefault := s.environments[defaultEnvironment]
	hasOthers := len(s.environments) > 1 || len(s.environments) == 1 && !hasDefault
	switch {
	case l.environment == defaultEnvironment && !l.isChosen && isBare && hasOthers:
		return "the default environment has no values, and may not be deployed"
	case s.values.isOpen || s.values.isGuessed:
		return unknownValues
	}
	return ""
}

// include visits the helmfiles that an entry of `helmfiles` names.
func (l *loader) include(parent *state, entry placed.Value, selectors []string) {
	name := entry
	if entry.Keys() != nil {
		name = entry.Get("path")
	}
	if entry.Get("selectors").Exists() && !entry.Is("selectorsInherited") {
		selectors = entry.Texts("selectors")
	}
	var overrides stateValues
	if slices.Contains(entry.Texts("inherits"), "environments") {
		overrides = parent.values
	}
	failures := len(l.target.Failures)
	overrides.overrides = l.mergeValues(&overrides, parent.folder, entry.Items("values"), placed.Value{})
	if l.hasFailedSince(failures) {
		return
	}
	matches, _ := l.find(parent.folder, name, parent.settings.Text("missingFileHandler"))
	for _, match := range matches {
		files := []string{match}
		if l.IsFolder(match) {
			files = glob(l.Repository, match, "*")
			files = slices.DeleteFunc(files, func(file string) bool { return !yamlName.MatchString(file) })
		}
		for _, file := range files {
			if l.visits++; l.visits > mostHelmfiles {
				l.fail(placeOf(name), fmt.Sprintf("more than %d helmfiles are included", mostHelmfiles), "")
				return
			}
			if slices.Contains(l.visiting, file) {
				l.fail(placeOf(name), l.Name(file)+" includes itself", "")
				return
			}
			l.visit(file, nesting{overrides, selectors, parent.only(entry.Texts("inherits"))})
		}
	}
}

// only returns a state that has just the top-level fields with the given keys, or nil if there are no keys.
func (s *state) only(keys []string) *state {
	if keys == nil {
		return nil
	}
	var fields any
	for _, key := range keys {
		fields = fieldpath.New(key).With(fields, s.settings.Get(key).Data)
	}
	return stateOf(s.settings.Becomes(fields))
}
