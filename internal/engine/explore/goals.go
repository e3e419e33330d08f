package explore

import (
	"encoding/json"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/flow"
	"helm-validate/validate"
)

const (
	// waysTried is how many callers of a helper are tried for one of its branches.
	waysTried = 4
	// choicesTried is how many alternatives of an "or" are tried for one branch.
	choicesTried = 3
)

// goals returns the plans to try, smallest first.
func (x *exploration) goals(chart flow.Map) []goal {
	var goals []goal
	values := x.base.Release.Values()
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
	for _, branch := range chart.Branches {
		for choice := range choicesTried {
			for _, way := range branch.Ways[:min(len(branch.Ways), waysTried)] {
				s := solver{sampler: x.sampler, values: values, choice: choice, serves: x.serves, steps: new(0)}
				for _, key := range branch.Switches {
					s.assignUnless(key, true)
				}
				if s.satisfy(way.When, true) {
					goals = append(goals, goal{s.plan, branch.First})
				}
			}
		}
	}
	// An empty map or list that is printed with no test around it is in no branch.
	x.sampler.eachEmpty(chart.Keys, func(key *flow.Key) {
		ofSubchart := slices.ContainsFunc(chart.Switches, func(s fieldpath.Path) bool { return s[0] == key.Path()[0] })
		if key.Parent().Parent() == nil || x.WithSubcharts || !ofSubchart {
			set(key.Path(), x.sampler.fill(key, key.Path(), values), true)
		}
	})
	slices.SortStableFunc(goals, func(a, b goal) int { return a.size() - b.size() })
	return goals
}

// serves says whether the cluster has an API and, if not, whether it could. It cannot be
// given one that this version of Kubernetes has dropped.
func (x *exploration) serves(api string) (served, optional bool) {
	if slices.Contains(x.Options.APIVersions, api) {
		return true, false
	}
	group, _, _ := strings.Cut(api, "/")
	problems, _ := x.checker.Validator.Check(map[string]any{"apiVersion": group + "/v0", "kind": "NoSuchKind"})
	return false, len(problems) == 1 && problems[0].Rule == validate.Unchecked
}
