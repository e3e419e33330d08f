package pitfall

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/chartindex"
)

// checkConditions warns about subchart conditions and tags that Helm silently ignores.
func (r *review) checkConditions() {
	for _, c := range r.Charts[1:] {
		if !c.Parent.Enabled {
			continue
		}
		keys := chartindex.ConditionKeys(c.Parent.Prefix, c.Condition)
		if !slices.ContainsFunc(keys, func(key path) bool { return r.value(key) != nil }) {
			r.checkConditionSpelling(c, keys)
		}
		for _, tag := range c.Tags {
			keys = append(keys, fieldpath.New("tags", tag))
		}
		r.checkSwitchTexts(c, keys)
	}
}

// checkSwitchTexts warns about a subchart's condition or tag whose value is a string, because Helm only accepts
// booleans there. keys must be in the order in which Helm reads them.
func (r *review) checkSwitchTexts(c *chart, keys []path) {
	ignored, state := "true", "off"
	if c.Enabled {
		ignored, state = "false", "on"
	}
	for _, key := range keys {
		switch value := r.value(key).(type) {
		case bool:
			return
		case string:
			if strings.EqualFold(value, ignored) {
				message := fmt.Sprintf("%s is the text %q, which Helm ignores, so the subchart %s stays %s",
					key, ignored, c.Prefix.Field(), state)
				r.warn(r.falseTextIn(r.Release.Setting(key), message))
				return
			}
		}
	}
}

// checkConditionSpelling warns about a condition that is a typo of a boolean that a chart declares. A similar key
// that only the user sets does not count, because the typo is then the user's.
func (r *review) checkConditionSpelling(c *chart, keys []path) {
	for _, key := range keys {
		meant := slices.Clone(key)
		for i, step := range key {
			siblings := fieldpath.As[map[string]any](r.value(meant[:i]))
			if _, found := siblings[step.Key]; found {
				continue
			} else if i == len(c.Parent.Prefix) && step.Key == c.Name {
				meant[i].Key = c.Prefix.Field()
			} else {
				meant[i].Key = spelling.Nearest(step.Key, maps.Keys(siblings))
			}
		}
		declared, _ := r.declared(meant)
		if _, isSwitch := declared.(bool); !isSwitch || slices.Equal(key, meant) {
			continue
		}
		isOthersSwitch := func(other *chart) bool {
			return other != c && other.Parent == c.Parent && meant.Within(other.Prefix) && !key.Within(other.Prefix)
		}
		if slices.ContainsFunc(r.Charts, isOthersSwitch) { // the subcharts just have similar names
			continue
		}
		written, respelt := chainOf(key[len(c.Parent.Prefix):]), chainOf(meant[len(c.Parent.Prefix):])
		w := warning{
			rule: rule.UnknownCondition, hint: "did you mean " + respelt + "?",
			message: fmt.Sprintf("the condition %s is not in the values, so it cannot switch the subchart %s off",
				written, c.Prefix.Field()),
		}
		for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
			if file := c.Parent.Files[name]; file != nil && strings.Contains(file.Text, c.Condition) {
				start := strings.LastIndex(file.Text, c.Condition) + strings.Index(c.Condition, written)
				w.origin.Place = file.Range(start, start+len(written))
			}
		}
		r.warn(w)
		return
	}
}

func chainOf(key path) string {
	var names []string
	for _, step := range key {
		names = append(names, step.Key)
	}
	return strings.Join(names, ".")
}
