package flux

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

var (
	variableName = regexp.MustCompile(`^[_A-Za-z][_A-Za-z0-9]*$`)
	secretKey    = regexp.MustCompile(`^[\w.-]+$`)
)

// A substitution puts variables into the objects of a target.
type substitution struct {
	target    *deploy.Target
	variables map[string]string
	// secret has the names of those that come from a Secret.
	secret map[string]bool
	// isOpen is set if the cluster may have further variables.
	isOpen bool
}

func (c *cluster) hasVariables(t *deploy.Target) bool {
	return !slices.ContainsFunc(t.Declared.Items("spec", "postBuild", "substituteFrom"), func(entry placed.Value) bool {
		return !c.Lookup(t, referenceIn(t, entry)).Exists()
	})
}

func (c *cluster) substitute(t *deploy.Target) {
	postBuild := t.Declared.Get("spec", "postBuild")
	s := substitution{target: t, variables: map[string]string{}, secret: map[string]bool{}}
	set := func(name string, value placed.Value, isSecret bool) {
		if !variableName.MatchString(name) && !strings.HasPrefix(name, "sops_") {
			message := fmt.Sprintf("%q cannot be the name of a variable", name)
			if isSecret && !secretKey.MatchString(name) { // it may be a line of the data
				message = "this key of the Secret cannot be the name of a variable"
			}
			t.Failures = append(t.Failures, deploy.Failure(rule.InvalidBuild, keyOf(value), message, "use letters, digits and _"))
		}
		s.variables[name], s.secret[name] = strings.ReplaceAll(value.Text(), "\n", ""), isSecret
	}
	for _, entry := range postBuild.Items("substituteFrom") {
		object := c.input(t, entry)
		entries := deploy.Entries(object)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			set(name, entries[name], object.Text("kind") == "Secret")
		}
		s.isOpen = s.isOpen || !object.Exists()
	}
	for _, name := range postBuild.Get("substitute").Keys() {
		set(name, postBuild.Get("substitute", name), false)
	}
	if len(s.variables) > 0 || s.isOpen || postBuild.Text("substituteStrategy") == "Always" {
		s.run()
	}
}

// keyOf places a finding at the key of an entry, since its value may be secret.
func keyOf(entry placed.Value) placed.Value {
	return placed.New(nil, entry.File, func(fieldpath.Path) placed.Spot { return placed.Spot{Key: entry.Spot().Key} }, nil)
}

// AdjustRoot implements [deploy.RootAdjuster]. A Kustomization that is not in the repository may
// apply the root, so every variable in its objects is treated as set.
func (*Controller) AdjustRoot(t *deploy.Target) {
	// What Flux would refuse may be right for another applier.
	trial := deploy.Target{Objects: t.Objects}
	substitution{target: &trial, variables: map[string]string{}, isOpen: true}.run()
	if len(trial.Failures) == 0 {
		t.Objects = trial.Objects
	}
}

func (s substitution) run() {
	const optOut = "kustomize.toolkit.fluxcd.io/substitute"
	var objects []placed.Value
	for _, object := range s.target.Objects {
		optsOut := object.Text("metadata", "labels", optOut) == "disabled" || object.Text("metadata", "annotations", optOut) == "disabled"
		if !optsOut && fieldWith(object, "$").Exists() {
			object = s.into(object)
		}
		if object.Exists() {
			objects = append(objects, object)
		}
	}
	s.target.Objects = objects
}

// into substitutes in the text of an object as kustomize prints it, which has lost the author's
// quotes. The result is absent if that fails.
func (s substitution) into(object placed.Value) placed.Value {
	t, name := s.target, object.Text("kind")+" "+object.Text("metadata", "name")
	printed, _ := yaml.Marshal(object.Data) // it was decoded to be JSON
	text, unset, err := s.expand(string(printed))
	if err != nil {
		t.Fail(rule.InvalidBuild, unparsable(object), fmt.Sprintf("Flux cannot substitute in %s: %v", name, err), "write $${ for a ${ that is to stay")
		return placed.Value{}
	}
	for _, variable := range unset {
		hint := "write $${" + variable + "} if it is meant to stay"
		if meant := spelling.Nearest(variable, slices.Values(slices.Sorted(maps.Keys(s.variables)))); meant != "" {
			hint = "did you mean " + meant + "?"
		}
		if !s.isOpen {
			t.Fail(rule.UnsetVariable, useOf(object, variable), "the variable "+variable+" is not set: Flux fails from kustomize-controller 1.9 on, and before that leaves it empty", hint)
		}
	}
	if text == string(printed) {
		return object
	}
	s.collectSecrets(string(printed))
	var data map[string]any
	asJSON, err := yaml.YAMLToJSON([]byte(text))
	if err == nil && json.Unmarshal(asJSON, &data) == nil {
		return object.Becomes(data)
	} else if t.Incomplete = true; !deploy.IsUnknown(text) { // the parser's words may quote a secret
		t.Fail(rule.InvalidBuild, s.spoilt(object), name+" is no longer YAML once its variables are substituted", "Flux drops the quotes around a variable, so give its value quotes of its own")
	} else {
		t.Fail(rule.UncheckedSource, fieldWith(object, "${"), name+" was not checked: it takes its shape from a variable that is not at hand", "")
	}
	return placed.Value{}
}

// expand gives each variable that has no value and no default an unknown one, and returns their names.
func (s substitution) expand(text string) (expanded string, unset []string, err error) {
	template, err := envsubst.Parse(text)
	for err == nil {
		last := ""
		expanded, err = template.Execute(func(name string) (string, bool) {
			value, isSet := s.variables[name]
			if last = name; slices.Contains(unset, name) {
				return deploy.Unknown, true
			}
			return value, isSet
		})
		if err == nil || slices.Contains(unset, last) {
			break
		}
		unset, err = append(unset, last), nil
	}
	return expanded, unset, err
}

var variableUse = regexp.MustCompile(`\$\{(\w+)`)

// collectSecrets tells the target what each use of a variable from a Secret gives, so that
// the result of a function, as in ${NAME:0:8}, is hidden too.
func (s substitution) collectSecrets(text string) {
	for _, bounds := range variableUse.FindAllStringSubmatchIndex(text, -1) {
		name := text[bounds[2]:bounds[3]]
		if !s.secret[name] {
			continue
		}
		result, _, _ := s.expand(expressionAt(text, bounds[0])) // the whole text has been expanded
		s.target.Private = append(s.target.Private, map[string]any{name: s.variables[name]}, map[string]any{name: result})
	}
}

// expressionAt returns the ${...} that starts at an offset. It may have others inside.
func expressionAt(text string, start int) string {
	depth := 0
	for end := start; end < len(text); end++ {
		switch text[end] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return text[start : end+1]
			}
		}
	}
	return ""
}

// firstField returns the first text of an object that passes a test, or an absent value.
func firstField(object placed.Value, passes func(text string) bool) placed.Value {
	for path, value := range fieldpath.Walk(object.Data) {
		if text, isText := value.(string); isText && passes(text) || len(path) > 0 && value != nil && passes(path[len(path)-1].Key) {
			return object.At(path)
		}
	}
	return object.Get("kind").Becomes(nil)
}

func fieldWith(object placed.Value, part string) placed.Value {
	return firstField(object, func(text string) bool { return strings.Contains(text, part) })
}

func unparsable(object placed.Value) placed.Value {
	return firstField(object, func(text string) bool {
		_, err := envsubst.Parse(text)
		return err != nil
	})
}

// spoilt returns the first field that is no longer YAML by itself.
func (s substitution) spoilt(object placed.Value) placed.Value {
	return firstField(object, func(text string) bool {
		printed, _ := yaml.Marshal(map[string]string{"key": text})
		expanded, _, _ := s.expand(string(printed))
		_, err := yaml.YAMLToJSON([]byte(expanded))
		return err != nil
	})
}

// useOf places the first use of a variable, even inside a block of text.
func useOf(object placed.Value, variable string) placed.Value {
	use := regexp.MustCompile(`(?:^|[^$])(\$\{#?` + regexp.QuoteMeta(strings.ToValidUTF8(variable, "")) + `\b\}?)`)
	field := firstField(object, use.MatchString)
	at := field.Spot().Place()
	if at.File == nil {
		return field
	} else if found := use.FindStringSubmatchIndex(at.Text()); found != nil {
		at.Start, at.End = at.Start+found[2], at.Start+found[3]
	}
	return placed.New(nil, field.File, func(fieldpath.Path) placed.Spot { return placed.Spot{Key: at} }, nil)
}
