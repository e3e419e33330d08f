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

// A plan is a few changes to the user's values, and APIs for the cluster to serve.
type plan struct {
	assignments []assignment
	apis        []string
}

// An assignment has no list index in its key, since a flag replaces a list as a whole.
type assignment struct {
	key   fieldpath.Path
	value any
	// sample is set if the value is our invention, and not one that the chart tests for.
	sample bool
}

func (p plan) size() int { return len(p.assignments) + len(p.apis) }

// with sets a key in the values, which already have the plan applied.
func (p plan) with(values any, key fieldpath.Path, value any, sample bool) plan {
	added := assignment{key, value, sample}
	if list := slices.IndexFunc(key, func(step fieldpath.Step) bool { return step.InList }); list >= 0 {
		whole, _ := key[:list].Get(values)
		added = assignment{key[:list], key[list:].With(whole, value), true}
	}
	p.assignments = slices.DeleteFunc(slices.Clone(p.assignments), func(a assignment) bool { return a.key.Within(added.key) })
	for i, a := range p.assignments {
		if added.key.Within(a.key) {
			p.assignments[i].value = added.key[len(a.key):].With(a.value, added.value)
			return p
		}
	}
	p.assignments = append(p.assignments, added)
	return p
}

// without leaves out the change of the given number.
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

// isGuess reports whether the value is a sample that is not known to be valid for any field.
func (a assignment) isGuess() bool { return a.sample && !isKnownSample(a.value) }

func (p plan) guesses() bool { return slices.ContainsFunc(p.assignments, assignment.isGuess) }

var setEscapes = strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)

// String gives the flags for helm template, ready for a shell.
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

// plainText returns a value as --set takes it, if --set would read it back as it is.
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
