package argocd

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dario.cat/mergo"
	"github.com/jeremywohl/flatten"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// maxElements limits the number of Applications that a matrix generator produces.
const maxElements = 10_000

// An element holds the parameters of one Application. Unless the ApplicationSet sets goTemplate, the map is flat and
// has dotted keys.
type element = map[string]any

// openKey is a key that marks an element as incomplete: an external service, such as GitHub, supplies more of its
// parameters.
const openKey = "{{open}}"

// kindsOf returns the kinds of generator in an item of a list of generators. There is usually one.
func kindsOf(generator placed.Value) []string {
	return slices.DeleteFunc(generator.Keys(), func(key string) bool {
		return key == "selector" || key == "template" || !generator.Get(key).Exists()
	})
}

func (s set) elements(generator placed.Value, kind string) (elements []element) {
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
		elements = []element{s.withValues(element{openKey: true}, options)}
	}
	return s.selected(elements, generator.Get("selector"))
}

// innerElements returns the elements of a generator within a matrix or a merge.
func (s set) innerElements(generator placed.Value) []element {
	s.depth++
	switch kinds := kindsOf(generator); {
	case len(kinds) != 1:
		s.target.Fail(rule.InvalidBuild, generator, "each item in a matrix or a merge must be exactly one generator",
			"start each generator with a dash, and write one without options as, say, clusters: {}")
	case s.depth > 1 && (kinds[0] == "matrix" || kinds[0] == "merge"):
		s.target.Fail(rule.InvalidBuild, generator.Get(kinds[0]), "matrix and merge can only be nested once", "")
	default:
		return s.elements(generator, kinds[0])
	}
	return nil
}

// selected returns the elements that match a selector. Parameters need not be valid label values, so Kubernetes' label
// selector library cannot be used.
func (s set) selected(elements []element, field placed.Value) []element {
	if !field.Exists() {
		return elements
	}
	var written metav1.LabelSelector
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fieldpath.As[element](field.Data), &written)
	requirements := written.MatchExpressions
	for key, value := range written.MatchLabels {
		requirements = append(requirements, metav1.LabelSelectorRequirement{
			Key:      key,
			Operator: metav1.LabelSelectorOpIn,
			Values:   []string{value},
		})
	}
	if err != nil || slices.ContainsFunc(requirements, isMalformed) {
		s.target.Fail(rule.InvalidBuild, field, "this is not a valid label selector",
			"keys must be valid label keys; In and NotIn need values, and Exists and DoesNotExist take none")
		return nil
	}
	return slices.DeleteFunc(elements, func(e element) bool {
		parameters := flat(e)
		return e[openKey] == nil && slices.ContainsFunc(requirements, func(r metav1.LabelSelectorRequirement) bool {
			value, isSet := parameters[r.Key].(string)
			holds := isSet && (len(r.Values) == 0 || slices.Contains(r.Values, value))
			return holds == (r.Operator == metav1.LabelSelectorOpNotIn ||
				r.Operator == metav1.LabelSelectorOpDoesNotExist)
		})
	})
}

func isMalformed(r metav1.LabelSelectorRequirement) bool {
	switch isKey := len(validation.IsQualifiedName(r.Key)) == 0; r.Operator {
	case metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn:
		return !isKey || len(r.Values) == 0
	case metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist:
		return !isKey || len(r.Values) > 0
	}
	return true
}

// flat returns the scalars of an element as strings, keyed by their dotted paths.
func flat(e element) element {
	scalars, _ := flatten.Flatten(e, "", flatten.DotStyle) // cannot fail for a map
	return asTexts(scalars)
}

func asTexts(e element) element {
	texts := element{}
	for key, value := range e {
		texts[key] = fmt.Sprint(value)
	}
	return texts
}

// elementOf returns a copy of some parameters: nested for Go templates, and otherwise flat.
func (s set) elementOf(parameters element) element {
	if !s.usesGoTemplate() {
		return flat(parameters)
	}
	return merged(parameters, nil)
}

// merged returns a copy of an element with another one merged over it.
func merged(base, over element) element {
	result := element{}
	for _, e := range []element{base, over} {
		// The clone keeps the result from sharing maps with e. Merge only fails for arguments of different types.
		_ = mergo.Merge(&result, fieldpath.As[element](fieldpath.Clone(e)), mergo.WithOverride)
	}
	return result
}

// withValues adds the generator's values field to an element. Those values may use the element's parameters.
func (s set) withValues(e element, options placed.Value) element {
	if options.Get("values").Keys() == nil {
		return e
	}
	values, rendered := s.render(options.Get("values"), merged(e, s.outer))
	if e = maps.Clone(e); rendered {
		maps.Copy(e, s.elementOf(element{"values": values.Data}))
	}
	return e
}

func (s set) list(options placed.Value) (elements []element) {
	for _, item := range options.Items("elements") {
		// Argo CD decodes the element in this way, which turns every number into a float.
		var e element
		if text, _ := json.Marshal(item.Data); json.Unmarshal(text, &e) != nil {
			s.target.Fail(rule.InvalidBuild, item, "an element of a list generator must be a map", "")
		} else if s.usesGoTemplate() || s.hasOnlyTexts(item) {
			elements = append(elements, s.elementOf(e))
		}
	}
	text := options.Get("elementsYaml")
	var more []element
	if yaml.Unmarshal([]byte(text.Text()), &more) == nil {
		return append(elements, more...)
	} else if deploy.IsUnknown(text.Text()) {
		return append(elements, element{openKey: true})
	}
	s.target.Fail(rule.InvalidBuild, text, "elementsYaml is not a list of maps in YAML", "")
	return nil
}

// hasOnlyTexts reports whether a list element has only string fields, apart from "values", which must be a map of
// strings. If not, it records a failure.
func (s set) hasOnlyTexts(item placed.Value) bool {
	for at, value := range fieldpath.Walk(item.Data) {
		_, isValid := value.(string)
		if len(at) == 0 || len(at) == 1 && at.Field() == "values" {
			_, isValid = value.(map[string]any)
		}
		if isValid {
			continue
		}
		message, hint := "without goTemplate, "+at.String()+" must be a string", "set goTemplate: true"
		if at.String() == "values" {
			message = "without goTemplate, values must be a map of strings"
		} else if _, isScalar := fieldpath.Text(value); isScalar {
			hint = "put it in quotes"
		}
		s.target.Fail(rule.InvalidBuild, item.At(at), message, hint)
		return false
	}
	return true
}

func (s set) matrix(options placed.Value) (elements []element) {
	generators := options.Items("generators")
	if len(generators) != 2 {
		s.target.Fail(rule.InvalidBuild, options.Get("generators"), "a matrix takes exactly two generators", "")
		return nil
	}
	for _, first := range s.innerElements(generators[0]) {
		second, rendered := s.renderGenerator(generators[1], first)
		if !rendered {
			return nil
		}
		inner := s
		inner.outer = merged(s.outer, first)
		for _, other := range inner.innerElements(second) {
			e, clash := s.combined(first, other)
			if clash != "" {
				s.target.Fail(rule.InvalidBuild, generators[1],
					"both generators of the matrix set "+clash+", to different values", clashHint(clash))
				return nil
			}
			elements = append(elements, e)
		}
		if len(elements) > maxElements {
			s.target.Failf(rule.InvalidBuild, options, "the matrix makes more than %d Applications", maxElements)
			return nil
		}
	}
	return elements
}

// renderGenerator fills the second generator of a matrix with the parameters of the first. It does not render the
// values field, which may also use the second generator's own parameters.
func (s set) renderGenerator(generator placed.Value, first element) (_ placed.Value, rendered bool) {
	values := fieldpath.New(kindOf(generator), "values")
	result, rendered := s.renderAll(generator.Becomes(values.Without(generator.Data)), first)
	if kept := generator.At(values); kept.Exists() {
		result = result.Becomes(values.With(result.Data, kept.Data))
	}
	return result, rendered
}

func kindOf(generator placed.Value) string { return strings.Join(kindsOf(generator), " and ") }

// combined returns the parameters of both generators of a matrix. With Go templates the first one wins. Otherwise they
// must agree, and clash names a parameter whose values differ.
func (s set) combined(first, second element) (_ element, clash string) {
	if s.usesGoTemplate() {
		return merged(second, first), ""
	}
	both, others := asTexts(first), asTexts(second)
	for _, key := range slices.Sorted(maps.Keys(others)) {
		isKnown := key != listedKey && !deploy.IsUnknown(fmt.Sprint(both[key], others[key]))
		if both[key] != nil && both[key] != others[key] && isKnown {
			return nil, key
		}
		both[key] = others[key]
	}
	return both, ""
}

func clashHint(parameter string) string {
	if parameter == "path" {
		return "give one of the git generators a pathParamPrefix"
	}
	return "rename one of them"
}
