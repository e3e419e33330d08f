package explore

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"github.com/kballard/go-shellquote"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/validate"
)

// A plan is a few changes to the user's values, and extra API versions that the cluster is assumed to serve.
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
		added = assignment{key[:list], key[list:].With(key[:list].At(values), value), true}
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

const (
	// maxCallers is how many callers of a helper are tried in order to reach one of its branches.
	maxCallers = 4
	// maxOrOperands is how many operands of an "or" are tried in order to reach one branch.
	maxOrOperands = 3
)

// A goal is a plan, with the branch that the plan should reach. branch is nil for a plan that only tries a value.
type goal struct {
	plan
	branch parse.Node
	file   string
	// reliesOn lists the keys that are tested on the way to the branch.
	reliesOn []fieldpath.Path
	flags    string // the plan as Helm flags, which identifies it
	// attempts counts the batches that the goal has been in.
	attempts int
}

// goals returns the plans to try, in the order of the templates.
func (x *exploration) goals() []goal {
	var goals []goal
	chart, values := x.chart, x.base.Release.Values()
	set := func(key fieldpath.Path, value any, sample bool) {
		goals = append(goals, goal{plan: plan{}.with(values, key, value, sample)})
	}
	for _, key := range chart.Switches {
		set(key, key.At(values) == false, false)
	}
	for _, choice := range chart.Choices {
		current := choice.Key.At(values)
		for _, value := range choice.Values {
			if number, isNumber := value.(json.Number); isNumber {
				var err error
				if value, err = number.Int64(); err != nil {
					continue // --set cannot reproduce a fraction
				}
			}
			if text, isScalar := fieldpath.Text(value); isScalar && text != "" && !equal(current, value) {
				set(choice.Key, value, false)
			}
		}
	}
	refusals := refusalsOf(chart)
	for _, branch := range chart.Branches {
		for choice := range maxOrOperands {
			for _, route := range branch.Routes[:min(len(branch.Routes), maxCallers)] {
				s := solver{sampler: x.sampler, values: values, choice: choice, serves: x.serves, steps: new(0)}
				for _, key := range branch.Switches {
					if !equal(key.At(s.values), true) {
						s.assign(key, true, false)
					}
				}
				if s.satisfy(route.When, true) {
					s.avoid(refusals)
					g := goal{plan: s.plan, branch: branch.First, file: branch.File}
					g.reliesOn = append(s.settledKeys(), branch.Switches...)
					goals = append(goals, g)
				}
			}
		}
	}
	// Also fill each empty map or list that is printed unconditionally, since no branch's plan would fill it.
	x.sampler.eachEmpty(chart.Keys, func(key *flow.Key) {
		ofSubchart := slices.ContainsFunc(chart.Switches, func(s fieldpath.Path) bool { return s[0] == key.Path()[0] })
		if key.Parent().Parent() == nil || x.WithSubcharts || !ofSubchart {
			set(key.Path(), x.sampler.fill(key, key.Path(), values), true)
		}
	})
	return goals
}

// serves reports whether the cluster serves an API and, if not, whether the API is optional, meaning that a
// CRD could add it. A CRD cannot add to the API groups of Kubernetes itself, so an API that this version
// has removed is not optional.
func (x *exploration) serves(api string) (served, optional bool) {
	if slices.Contains(x.Options.APIVersions, api) {
		return true, false
	}
	group, _, _ := strings.Cut(api, "/")
	problems, _ := x.checker.Validator.Check(map[string]any{"apiVersion": group + "/v0", "kind": "NoSuchKind"})
	return false, len(problems) == 1 && problems[0].Rule == validate.Unchecked
}
