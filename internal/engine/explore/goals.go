package explore

import (
	"encoding/json"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/validate"
)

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
		on, _ := key.Get(values)
		set(key, on == false, false)
	}
	for _, choice := range chart.Choices {
		current, _ := choice.Key.Get(values)
		for _, value := range choice.Values {
			if number, isNumber := value.(json.Number); isNumber {
				value, _ = number.Int64()
			}
			if text, isScalar := fieldpath.Text(value); isScalar && text != "" && !equal(current, value) {
				set(choice.Key, value, false)
			}
		}
	}
	refusals := refusalsOf(chart)
	for _, branch := range chart.Branches {
		for choice := range maxOrOperands {
			for _, way := range branch.Routes[:min(len(branch.Routes), maxCallers)] {
				s := solver{sampler: x.sampler, values: values, choice: choice, serves: x.serves, steps: new(0)}
				for _, key := range branch.Switches {
					s.assignIfDifferent(key, true)
				}
				if s.satisfy(way.When, true) {
					s.avoid(refusals)
					g := goal{plan: s.plan, branch: branch.First, file: branch.File}
					g.reliesOn = append(s.settledKeys(), branch.Switches...)
					goals = append(goals, g)
				}
			}
		}
	}
	// Also fill each empty map or list that is printed unconditionally, since no branch would cause that.
	x.sampler.eachEmpty(chart.Keys, func(key *flow.Key) {
		ofSubchart := slices.ContainsFunc(chart.Switches, func(s fieldpath.Path) bool { return s[0] == key.Path()[0] })
		if key.Parent().Parent() == nil || x.WithSubcharts || !ofSubchart {
			set(key.Path(), x.sampler.fill(key, key.Path(), values), true)
		}
	})
	return goals
}

// serves reports whether the cluster serves an API and, if not, whether a CRD could add it. That is impossible
// for the API groups of Kubernetes itself, so an API that this version has removed is not optional.
func (x *exploration) serves(api string) (served, optional bool) {
	if slices.Contains(x.Options.APIVersions, api) {
		return true, false
	}
	group, _, _ := strings.Cut(api, "/")
	problems, _ := x.checker.Validator.Check(map[string]any{"apiVersion": group + "/v0", "kind": "NoSuchKind"})
	return false, len(problems) == 1 && problems[0].Rule == validate.Unchecked
}
