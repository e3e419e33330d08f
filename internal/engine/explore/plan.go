package explore

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"helm-validate/internal/base/fieldpath"
)

// A plan is a few changes to the user's values, and extra API versions to pretend that the cluster serves.
type plan struct {
	assignments []assignment
	apis        []string
}

// An assignment sets one value. Its key never has a list index, because a flag replaces a list as a whole.
type assignment struct {
	key   fieldpath.Path
	value any
	// sample is set if we made the value up, instead of taking it from a condition in the chart.
	sample bool
}

func (p plan) size() int { return len(p.assignments) + len(p.apis) }

// with returns the plan with one more key set. values are the chart's values with p already applied.
func (p plan) with(values any, key fieldpath.Path, value any, sample bool) plan {
	added := assignment{key, value, sample}
	if list := slices.IndexFunc(key, func(step fieldpath.Step) bool { return step.InList }); list >= 0 {
		whole, _ := key[:list].Get(values)
		added = assignment{key[:list], key[list:].With(whole, value), true}
	}
	p.assignments = slices.DeleteFunc(slices.Clone(p.assignments), func(a assignment) bool {
		return a.key.Within(added.key)
	})
	for i, a := range p.assignments {
		if added.key.Within(a.key) {
			p.assignments[i].value = added.key[len(a.key):].With(a.value, added.value)
			return p
		}
	}
	p.assignments = append(p.assignments, added)
	return p
}

// without returns the plan without its nth change, counting the assignments first and then the APIs.
func (p plan) without(n int) plan {
	if n < len(p.assignments) {
		p.assignments = slices.Delete(slices.Clone(p.assignments), n, n+1)
	} else {
		p.apis = slices.Delete(slices.Clone(p.apis), n-len(p.assignments), n-len(p.assignments)+1)
	}
	return p
}

func (p plan) hasSamples() bool {
	return slices.ContainsFunc(p.assignments, func(a assignment) bool { return a.sample })
}

// isGuess reports whether the value is made up and is not a known valid one from samples.yaml.
func (a assignment) isGuess() bool { return a.sample && !isKnownSample(a.value) }

func (p plan) hasGuesses() bool { return slices.ContainsFunc(p.assignments, assignment.isGuess) }

var setEscapes = strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)

// String returns the plan as flags for helm template, quoted for a shell.
func (p plan) String() string {
	var words, plain []string
	for _, a := range p.assignments {
		var names []string
		for _, step := range a.key {
			names = append(names, setEscapes.Replace(step.Key))
		}
		key := strings.Join(names, ".") + "="
		if text, fits := plainText(a.value); fits {
			plain = append(plain, key+text)
		} else {
			value, _ := json.Marshal(a.value)
			words = append(words, "--set-json", "'"+strings.ReplaceAll(key+string(value), "'", `'\''`)+"'")
		}
	}
	if plain != nil {
		words = slices.Insert(words, 0, "--set", shellquote.Join(strings.Join(plain, ",")))
	}
	for _, api := range p.apis {
		words = append(words, "--api-versions", shellquote.Join(api))
	}
	return strings.Join(words, " ")
}

// plainText formats a value for --set. It returns false if --set would not parse the text back to the same value.
func plainText(value any) (string, bool) {
	switch value := value.(type) {
	case nil:
		return "null", true
	case bool, int64:
		return fmt.Sprint(value), true
	case string:
		_, notNumber := strconv.ParseInt(value, 10, 64)
		isKeyword := slices.Contains([]string{"true", "false", "null"}, strings.ToLower(value))
		return value, notNumber != nil && !isKeyword && !strings.ContainsAny(value, "\\,{\n")
	}
	return "", false
}
