package flux

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/lru"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

var (
	variableName = regexp.MustCompile(`^[_A-Za-z][_A-Za-z0-9]*$`)
	secretKey    = regexp.MustCompile(`^[\w.-]+$`)
)

// A substitution replaces the ${...} variables in the objects of a target.
type substitution struct {
	target    *deploy.Target
	variables map[string]string
	// secret marks the variables that come from a Secret.
	secret map[string]bool
	// isOpen is set if the cluster may define variables that are not in the repository.
	isOpen bool
	// inCRD records, for each failure about an unset variable, whether the variable is in a CRD.
	inCRD map[*renderer.Failure]bool
	// onUnset, if not nil, is called for each object that uses a variable which is not in variables.
	onUnset func(object placed.Value, variable string)
}

func (c *cluster) hasVariables(t *deploy.Target) bool {
	return !slices.ContainsFunc(t.Declared.Items("spec", "postBuild", "substituteFrom"), func(entry placed.Value) bool {
		return !c.Lookup(t, referenceIn(t, entry)).Exists()
	})
}

func (c *cluster) substitute(t *deploy.Target) {
	postBuild := t.Declared.Get("spec", "postBuild")
	s := substitution{target: t, variables: map[string]string{}, secret: map[string]bool{}, inCRD: c.unsetInCRD}
	t.Variables = map[string]placed.Value{}
	set := func(name string, value placed.Value, isSecret bool) {
		if !variableName.MatchString(name) && !strings.HasPrefix(name, "sops_") {
			message := fmt.Sprintf("%q cannot be the name of a variable", name)
			if isSecret && !secretKey.MatchString(name) { // a malformed key may be a piece of the secret data
				message = "this key of the Secret cannot be the name of a variable"
			}
			t.Report(rule.InvalidBuild, keyOf(value), message, "use letters, digits and _")
		}
		s.variables[name] = strings.ReplaceAll(value.Text(), "\n", "")
		s.secret[name] = isSecret
		t.Variables[name] = value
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
	if c.IsCompared {
		s.onUnset = func(object placed.Value, variable string) {
			c.unsetUses = append(c.unsetUses, unsetUse{t, object, variable, s.isOpen})
		}
	}
	if len(s.variables) > 0 || s.isOpen || postBuild.Text("substituteStrategy") == "Always" {
		s.run()
	}
}

// keyOf returns a value whose place is the key of an entry, so that a finding does not show a secret value.
func keyOf(entry placed.Value) placed.Value { return placed.At(entry.Spot().Key) }

// AdjustRoot implements [deploy.RootAdjuster]. The root target's objects may be applied by a Kustomization that is not
// in the repository, so every variable in them is treated as set to an unknown value.
func (*Controller) AdjustRoot(t *deploy.Target) {
	// If substitution fails, keep the objects: they may be meant for another applier.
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
		optsOut := object.Text("metadata", "labels", optOut) == "disabled" ||
			object.Text("metadata", "annotations", optOut) == "disabled"
		if !optsOut && firstField(object, hasExpression).Exists() {
			object = s.applyTo(object)
		}
		if object.Exists() {
			objects = append(objects, object)
		}
	}
	s.target.Objects = objects
}

// hasExpression reports whether a text has a variable or an escaped $. A plain $, which is common in a CRD's patterns,
// does not count.
func hasExpression(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, "$$")
}

// printedObjects caches the YAML of recently printed objects, because many clusters apply the same objects.
var printedObjects = lru.New(2048)

func printOnce(object any) []byte {
	key := fieldpath.Hash(object)
	if printed, isKnown := printedObjects.Get(key); isKnown {
		return printed.([]byte)
	}
	printed, _ := yaml.Marshal(object) // decoded data always encodes
	printedObjects.Add(key, printed)
	return printed
}

// applyTo returns an object with its variables replaced, or the zero value on failure. Like Flux, it works on the YAML
// that kustomize prints, in which the author's quotes are gone.
func (s substitution) applyTo(object placed.Value) placed.Value {
	t, name := s.target, object.Text("kind")+" "+object.Text("metadata", "name")
	printed := printOnce(object.Data)
	text, unset, err := s.expand(string(printed))
	if err != nil {
		t.Fail(rule.InvalidBuild, unparsable(object), fmt.Sprintf("Flux cannot substitute in %s: %v", name, err),
			"write $${ to keep a literal ${")
		return placed.Value{}
	}
	for _, variable := range unset {
		if s.onUnset != nil {
			s.onUnset(object, variable)
		}
		if !s.isOpen {
			hint := cmp.Or(deploy.Suggest(variable, slices.Collect(maps.Keys(s.variables))),
				"set it, give it a default as in ${"+variable+":=}, or write $${"+variable+"} to keep the text")
			t.Fail(rule.UnsetVariable, useOf(object, variable), "the variable "+variable+" is not set", hint)
			s.inCRD[t.Failures[len(t.Failures)-1]] = deploy.CRDKind.Matches(object)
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
	}
	t.Incomplete = true
	if !deploy.IsUnknown(text) { // the parser's error is dropped, since it may quote a secret
		t.Fail(rule.InvalidBuild, s.brokenField(object), name+" is no longer YAML once its variables are substituted",
			"Flux drops the quotes around a variable, so give its value quotes of its own")
	} else {
		t.Fail(rule.UncheckedSource, fieldWith(object, "${"),
			name+" was not checked: its structure depends on a variable that cannot be read here", "")
	}
	return placed.Value{}
}

// expand replaces the variables in a text. Those with no value and no default become [deploy.Unknown], and their
// names are returned.
func (s substitution) expand(text string) (expanded string, unset []string, err error) {
	template, err := envsubst.Parse(text)
	for err == nil {
		last := ""
		expanded, err = template.Execute(func(name string) (string, bool) {
			value, isSet := s.variables[name]
			last = name
			if slices.Contains(unset, name) {
				return deploy.Unknown, true
			}
			return value, isSet
		})
		if err == nil || slices.Contains(unset, last) {
			break
		}
		unset = append(unset, last)
		err = nil
	}
	return expanded, unset, err
}

var variableUse = regexp.MustCompile(`\$\{(\w+)`)

// collectSecrets marks as private the result of each expression that uses a variable from a Secret, so that a
// partial value such as ${NAME:0:8} is redacted too.
func (s substitution) collectSecrets(text string) {
	for _, bounds := range variableUse.FindAllStringSubmatchIndex(text, -1) {
		name := text[bounds[2]:bounds[3]]
		if !s.secret[name] {
			continue
		}
		result, _, _ := s.expand(expressionAt(text, bounds[0])) // cannot fail, since the whole text expanded
		s.target.Private = append(s.target.Private, map[string]any{name: s.variables[name]},
			map[string]any{name: result})
	}
}

// expressionAt returns the ${...} expression that starts at an offset, including any nested ones.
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

// firstField returns the first field whose string or key passes a test. If none does, the result's Exists method
// reports false.
func firstField(object placed.Value, passes func(text string) bool) placed.Value {
	for path, value := range fieldpath.Walk(object.Data) {
		if text, isText := value.(string); isText && passes(text) ||
			len(path) > 0 && value != nil && passes(path[len(path)-1].Key) {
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

// brokenField returns the first field that is no longer valid YAML after substitution.
func (s substitution) brokenField(object placed.Value) placed.Value {
	return firstField(object, func(text string) bool {
		printed, _ := yaml.Marshal(map[string]string{"key": text})
		expanded, _, _ := s.expand(string(printed))
		_, err := yaml.YAMLToJSON([]byte(expanded))
		return err != nil
	})
}

// useOf returns a value whose place is the first use of a variable, even inside a block scalar.
func useOf(object placed.Value, variable string) placed.Value {
	use := regexp.MustCompile(`(?:^|[^$])(\$\{#?` + regexp.QuoteMeta(strings.ToValidUTF8(variable, "")) + `\b\}?)`)
	field := firstField(object, use.MatchString)
	at := field.Spot().Place()
	if at.File == nil {
		return field
	} else if found := use.FindStringSubmatchIndex(at.Text()); found != nil {
		at.Start, at.End = at.Start+found[2], at.Start+found[3]
	}
	return placed.At(at)
}
