package argocd

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/valyala/fasttemplate"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// renderAll renders a template or a generator. Like Argo CD, it drops the null entries of maps, unless there are no
// parameters.
func (s set) renderAll(v placed.Value, parameters element) (_ placed.Value, rendered bool) {
	if len(parameters) == 0 {
		return v, true
	} else if parameters[openKey] != nil {
		s.checkValueNames(v, parameters)
	}
	return s.render(v.Becomes(withoutNulls(v.Data)), parameters)
}

// valueUse matches a tag that prints one of a generator's values. Its group is the value's name.
var valueUse = regexp.MustCompile(`\{\{-?\s*\.?values\.(\w+)\s*-?\}\}`)

// checkValueNames reports the misspelt values in a template. A service supplies an open element's other parameters, so
// rendering would take them to be unknown.
func (s set) checkValueNames(v placed.Value, parameters element) {
	var names []string
	for key := range fieldpath.Walk(parameters) {
		if len(key) == 2 && key[0].Key == "values" {
			names = append(names, key.Field())
		} else if name, isValue := strings.CutPrefix(key.Field(), "values."); isValue {
			names = append(names, name)
		}
	}
	for path, value := range fieldpath.Walk(v.Data) {
		for _, use := range valueUse.FindAllStringSubmatch(fieldpath.As[string](value), -1) {
			meant, isCertain := spelling.Suggest(use[1], slices.Values(names))
			if isCertain && !slices.Contains(names, use[1]) {
				s.target.Report(rule.NearName, v.At(path), "no generator of "+s.target.Name+" sets values."+use[1],
					"did you mean values."+meant+"?")
			}
		}
	}
}

func withoutNulls(data any) any {
	data = fieldpath.Clone(data)
	fieldpath.Visit(data, func(_ fieldpath.Path, value any) {
		if fields, isMap := value.(map[string]any); isMap {
			maps.DeleteFunc(fields, func(_ string, field any) bool { return field == nil })
		}
	})
	return data
}

// render renders each string of a value as a separate template. If one fails, it records a failure on the target.
func (s set) render(v placed.Value, parameters element) (_ placed.Value, rendered bool) {
	var failed string
	var failure error
	result := v.MapTexts(func(text string) string {
		filled, err := s.fill(text, parameters)
		if err != nil && failure == nil {
			failed, failure = text, err
		}
		return filled
	})
	if failure == nil {
		return result, true
	}
	at := v
	for path, value := range fieldpath.Walk(v.Data) {
		if text, isText := value.(string); isText && text == failed {
			at = v.At(path)
			break
		}
	}
	s.target.Failf(rule.InvalidBuild, at, "the template of %s fails: %s", s.target.Name,
		templatePlace.ReplaceAllString(failure.Error(), ""))
	return result, false
}

var (
	tag           = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	templatePlace = regexp.MustCompile(`^template: :[\d:]+ (executing "" )?`)
)

func (s set) fill(text string, parameters element) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	} else if !s.usesGoTemplate() {
		return replaceTags(text, parameters)
	} else if parameters[openKey] != nil {
		return s.fillOpen(text, parameters), nil
	}
	parsed, err := template.New("").Funcs(functions()).Parse(text)
	if err != nil {
		return "", err
	}
	for _, option := range s.spec.Texts("goTemplateOptions") {
		if panics.Catch(func() { parsed.Option(option) }) != nil { // text/template panics on an unknown option
			return "", fmt.Errorf("there is no option %s", option)
		}
	}
	var filled strings.Builder
	err = parsed.Execute(&filled, parameters)
	return filled.String(), err
}

// hasTag matches the strings that Argo CD treats as templates when goTemplate is not set.
var hasTag = regexp.MustCompile(`\{\{.*\}\}`)

// replaceTags replaces each {{name}} whose parameter is a string, and leaves the others as they are.
func replaceTags(text string, parameters element) (string, error) {
	if !hasTag.MatchString(text) {
		return text, nil
	}
	parsed, err := fasttemplate.NewTemplate(text, "{{", "}}")
	if err != nil {
		return "", errors.New("a {{ is never closed") // the library's error quotes all the text
	}
	return parsed.ExecuteFuncStringWithErr(func(w io.Writer, name string) (int, error) {
		value, isSet := parameters[strings.TrimSpace(name)].(string)
		if !isSet && parameters[openKey] != nil {
			value = deploy.Unknown
		} else if !isSet {
			value = "{{" + name + "}}"
		}
		return io.WriteString(w, value)
	})
}

var (
	parameterUse = regexp.MustCompile(`(?:^|[^\w.)"])\$?((?:\.[A-Za-z_]\w*)+)`)
	// conditionalAction matches the actions that could turn an unknown parameter into output that looks known.
	conditionalAction = regexp.MustCompile(`\b(if|range|with|ternary|default|dig|hasKey|eq|ne)\b`)
)

// fillOpen renders a Go template for an element whose parameters are partly unknown. It uses [deploy.Unknown] for each
// parameter that is not set. If such a parameter is used for more than printing it, the whole result is unknown.
func (s set) fillOpen(text string, parameters element) string {
	complete, isKnown := fieldpath.New(openKey).Without(parameters), true
	for _, action := range tag.FindAllString(text, -1) {
		for _, use := range parameterUse.FindAllStringSubmatch(action, -1) {
			key := fieldpath.New(strings.Split(use[1], ".")[1:]...)
			if value, _ := key.Get(complete); value == nil || value == any(deploy.Unknown) {
				complete, isKnown = key.With(complete, deploy.Unknown), false
			}
		}
	}
	filled, err := s.fill(text, fieldpath.As[element](complete))
	if err != nil || !isKnown &&
		(!deploy.IsUnknown(filled) || slices.ContainsFunc(tag.FindAllString(text, -1), conditionalAction.MatchString)) {
		return deploy.Unknown
	}
	return filled
}

var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	maps.Copy(all, template.FuncMap{
		"normalize": normalize,
		"slugify":   slugify,
		"toYaml": func(value any) (string, error) {
			text, err := yaml.Marshal(value)
			return strings.TrimSuffix(string(text), "\n"), err
		},
		"fromYaml":      fromYAML[map[string]any],
		"fromYamlArray": fromYAML[[]any],
	})
	return all
})

func fromYAML[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}

var (
	notInName = regexp.MustCompile(`[^-a-z0-9.]`)
	notInSlug = regexp.MustCompile(`[^a-z0-9]+`)
)

// normalize turns a string into a valid DNS name.
func normalize(text string) string {
	const longest = 253
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), longest)], "-.")
}

// slugify turns its last argument into a slug. Optional earlier arguments are the maximum length, and whether to
// cut only between words.
func slugify(arguments ...any) string {
	longest, betweenWords, slug := 50, true, ""
	for _, argument := range arguments {
		switch argument := argument.(type) {
		case int:
			longest = argument
		case bool:
			betweenWords = argument
		case string:
			slug = strings.Trim(notInSlug.ReplaceAllString(normalize(argument), "-"), "-")
		}
	}
	if len(slug) <= longest || longest <= 0 {
		return slug
	} else if end := strings.LastIndex(slug[:longest+1], "-"); betweenWords && end > 0 {
		return slug[:end]
	}
	return strings.TrimRight(slug[:longest], "-")
}
