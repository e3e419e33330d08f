package argocd

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// maxElements limits the number of Applications that a matrix generator produces.
const maxElements = 10_000

// An element holds the parameters of one Application. Without goTemplate it is flat, with dotted keys.
type element = map[string]any

// open is a marker key. An element that has it also has parameters that only an external service knows.
const open = "{{open}}"

// A set holds the state for expanding one ApplicationSet.
type set struct {
	*deploy.Repository
	target *deploy.Target
	spec   placed.Value
}

// generate returns the Applications of an ApplicationSet that can be worked out offline.
func generate(repository *deploy.Repository, t *deploy.Target) (applications []placed.Value) {
	s := set{repository, t, t.Declared.Get("spec")}
	names := map[string]bool{}
	for _, generator := range s.spec.Items("generators") {
		template := s.spec.Get("template").Merge(generator.Get(kindOf(generator), "template"))
		for _, parameters := range s.elements(generator) {
			application, rendered := s.application(template, parameters)
			name := application.Text("metadata", "name")
			if !rendered {
				break // the remaining elements would fail in the same way
			} else if !canBeFollowed(application) || s.isForAnotherServer(application, parameters) {
				continue
			} else if names[name] && !deploy.IsUnknown(name) {
				t.Failf(rule.InvalidBuild, application.Get("metadata", "name"), "%s makes two Applications named %s",
					t.Name, name)
				continue
			}
			names[name] = true
			applications = append(applications, application)
		}
	}
	return applications
}

// canBeFollowed reports whether all the sources of an Application are known offline.
func canBeFollowed(application placed.Value) bool {
	sources := append(application.Items("spec", "sources"), application.Get("spec", "source"))
	return !slices.ContainsFunc(sources, func(source placed.Value) bool {
		return deploy.IsUnknown(source.Text("repoURL") + source.Text("path") + source.Text("chart"))
	})
}

func kindOf(generator placed.Value) string {
	kinds := slices.DeleteFunc(generator.Keys(), func(key string) bool { return key == "selector" })
	return strings.Join(kinds, " and ")
}

func (s set) elements(generator placed.Value) (elements []element) {
	kind := kindOf(generator)
	switch options := generator.Get(kind); kind {
	case "list":
		elements = s.list(options)
	case "git":
		elements = s.git(options)
	case "matrix":
		elements = s.matrix(options)
	case "merge":
		elements = s.merge(options)
	default:
		s.target.Failf(rule.UncheckedSource, options,
			"the %s generator of %s asks a service, so what depends on its parameters was not checked", kind,
			s.target.Name)
		elements = []element{s.withValues(element{open: true}, options)}
	}
	return s.selected(elements, generator.Get("selector"))
}

func (s set) selected(elements []element, field placed.Value) []element {
	if !field.Exists() {
		return elements
	}
	var written metav1.LabelSelector
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fieldpath.As[element](field.Data), &written)
	if err != nil {
		s.target.Fail(rule.InvalidBuild, field, "this is not a label selector", "")
		return nil
	}
	// Parameters need not be valid label keys and values, which the library's selector would refuse.
	requirements := written.MatchExpressions
	for key, value := range written.MatchLabels {
		requirements = append(requirements, metav1.LabelSelectorRequirement{
			Key:      key,
			Operator: metav1.LabelSelectorOpIn,
			Values:   []string{value},
		})
	}
	return slices.DeleteFunc(elements, func(e element) bool {
		flat := labels.Set{}
		for key, value := range flatten(e) {
			flat[key] = fmt.Sprint(value)
		}
		return e[open] == nil && slices.ContainsFunc(requirements, func(r metav1.LabelSelectorRequirement) bool {
			holds := flat.Has(r.Key) && (len(r.Values) == 0 || slices.Contains(r.Values, flat[r.Key]))
			return holds == (r.Operator == metav1.LabelSelectorOpNotIn ||
				r.Operator == metav1.LabelSelectorOpDoesNotExist)
		})
	})
}

// flatten returns the scalars in some data, each under its dotted path.
func flatten(data any) element {
	flat := element{}
	for at, value := range fieldpath.Walk(data) {
		if text, isScalar := fieldpath.Text(value); isScalar {
			var keys []string
			for _, step := range at {
				keys = append(keys, step.Key)
				if step.InList {
					keys[len(keys)-1] = fmt.Sprint(step.Index)
				}
			}
			flat[strings.Join(keys, ".")] = text
		}
	}
	return flat
}

// elementOf converts data to an element: nested for Go templates, and otherwise flat.
func (s set) elementOf(data any) element {
	if !s.spec.Is("goTemplate") {
		return flatten(data)
	}
	e := element{}
	maps.Copy(e, fieldpath.As[element](fieldpath.Clone(data)))
	return e
}

func (s set) list(options placed.Value) (elements []element) {
	items := options.Items("elements")
	if text := options.Get("elementsYaml"); text.Text() != "" {
		for _, document := range placed.Read(text.Content()) {
			items = append(items, document.Items()...)
		}
	}
	for _, item := range items {
		elements = append(elements, s.elementOf(item.Data))
	}
	return elements
}

func (s set) git(options placed.Value) (elements []element) {
	source, isFiles := gitSourceOf(options), options.Items("files") != nil
	patterns := append(options.Items("directories"), options.Items("files")...)
	var found []string
	if !s.IsElsewhere(source) {
		found = s.matches(patterns, isFiles)
	}
	if len(found) == 0 && !s.URLs[deploy.SameURL(source.URL)] {
		s.target.Failf(rule.UncheckedSource, options.Get("repoURL"),
			"the Applications of %s were not checked: they are listed in %s", s.target.Name, source)
	}
	for _, name := range found {
		contents := []placed.Value{{}}
		if isFiles {
			contents = s.parametersIn(name)
		}
		for _, content := range contents {
			e := s.elementOf(content.Data)
			s.addPath(e, options.Text("pathParamPrefix"), name, isFiles)
			elements = append(elements, s.withValues(e, options))
		}
	}
	return elements
}

// withValues adds the values of a generator, which may use the element's parameters.
func (s set) withValues(e element, options placed.Value) element {
	if values, rendered := s.render(options.Get("values"), e); rendered && values.Exists() {
		return merged(e, s.elementOf(element{"values": values.Data}))
	}
	return e
}

// matches returns the files or the folders that match some pattern, and no exclude pattern.
func (s set) matches(patterns []placed.Value, isFiles bool) (found []string) {
	s.Walk(".", func(name string, isFolder bool) bool {
		if isFolder && !isFiles && strings.HasPrefix(path.Base(name), ".") {
			return false
		}
		taken, excluded := false, false
		for _, pattern := range patterns {
			matches, _ := path.Match(pattern.Text("path"), name)
			if isFiles {
				matches, _ = doublestar.Match(pattern.Text("path"), name)
			}
			taken = taken || matches
			excluded = excluded || matches && pattern.Is("exclude")
		}
		if taken && !excluded && isFolder != isFiles {
			found = append(found, name)
		}
		return true
	})
	slices.Sort(found)
	return found
}

// parametersIn returns the parameter sets in a file, which holds one map or a list of maps.
func (s set) parametersIn(file string) []placed.Value {
	s.target.Files = append(s.target.Files, file)
	content, _ := s.File(file)
	documents, _ := s.Documents(file)
	switch read := placed.Read(content); {
	case len(documents) == 0:
		return []placed.Value{{}}
	case len(read) == 0:
		s.target.Unreadable = append(s.target.Unreadable, documents[0])
		s.target.Incomplete = true
		return nil
	case read[0].Keys() == nil:
		return read[0].Items()
	default:
		return read[:1]
	}
}

func (s set) addPath(e element, prefix, name string, isFile bool) {
	folder, parts := name, element{}
	if isFile {
		folder = path.Dir(name)
		parts["filename"] = path.Base(name)
		parts["filenameNormalized"] = normalize(path.Base(name))
	}
	parts["basename"] = path.Base(folder)
	parts["basenameNormalized"] = normalize(path.Base(folder))
	if s.spec.Is("goTemplate") {
		parts["path"], parts["segments"] = folder, strings.Split(folder, "/")
		if prefix == "" {
			e["path"] = parts
		} else {
			e[prefix] = element{"path": parts}
		}
		return
	}
	key := strings.TrimPrefix(prefix+".path", ".")
	e[key] = folder
	for part, value := range parts {
		e[key+"."+part] = value
	}
	for i, segment := range strings.Split(folder, "/") {
		e[fmt.Sprintf("%s[%d]", key, i)] = segment
	}
}

func (s set) matrix(options placed.Value) (elements []element) {
	generators := options.Items("generators")
	if len(generators) != 2 {
		s.target.Fail(rule.InvalidBuild, options.Get("generators"), "a matrix takes exactly two generators", "")
		return nil
	}
	for _, first := range s.elements(generators[0]) {
		// The second generator may use the parameters of the first. Its values may also use its own parameters,
		// so they are rendered later.
		kind := kindOf(generators[1])
		withoutValues := generators[1].Becomes(fieldpath.New(kind, "values").Without(generators[1].Data))
		second, rendered := s.render(withoutValues, first)
		if !rendered {
			return nil
		}
		for _, other := range s.elements(second) {
			elements = append(elements, s.withValues(merged(other, first), generators[1].Get(kind)))
		}
		if len(elements) > maxElements {
			s.target.Failf(rule.InvalidBuild, options, "the matrix makes more than %d Applications", maxElements)
			return nil
		}
	}
	return elements
}

func merged(base, over element) element {
	return fieldpath.As[element](placed.Value{Data: base}.Merge(placed.Value{Data: over}).Data)
}
