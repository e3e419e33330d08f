package renderer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/flow"
	"helm-validate/internal/gotemplate"
	"helm-validate/internal/spelling"
)

// UnusedValues warns of the keys in the user's files and flags that no template of the
// chart or its subcharts can read, in any branch.
func (r *Release) UnusedValues() []*Failure {
	defer func() { _ = recover() }() // a fault in the analysis must not cost the verdict
	if len(r.user.all()) == 0 {
		return nil
	}
	analysis := flow.New(r.chart.top.Chart)
	r.chart.follow(analysis, r.user.merged)
	if analysis.Incomplete {
		return nil
	}
	u := usage{r, analysis.Values, r.chart.readByHelm()}
	return u.unusedUnder(nil, r.user.merged, []*flow.Key{analysis.Values})
}

// follow takes values through all templates, and through each text in the values or
// the chart's files that may be given to tpl.
func (c *Chart) follow(analysis *flow.Analysis, values map[string]any) {
	var texts []string
	for _, value := range fieldpath.Walk(values) {
		texts = append(texts, fieldpath.As[string](value))
	}
	for u := range c.top.units {
		for _, value := range fieldpath.Walk(u.loaded.Defaults) {
			texts = append(texts, fieldpath.As[string](value))
		}
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return !strings.Contains(text, "{{") })
	for u := range c.top.units {
		for _, t := range u.Templates {
			if !t.Partial() {
				analysis.Run(u.Chart, t)
			}
		}
		own := slices.Clone(texts)
		for name, file := range u.files {
			if !strings.HasPrefix(name, "templates/") && !strings.HasSuffix(name, ".md") && name != "values.yaml" {
				own = append(own, file.Text)
			}
		}
		for _, text := range own {
			if strings.Contains(text, "{{") && !u.loaded.Library {
				analysis.Run(u.Chart, gotemplate.New("tpl", text))
			}
		}
	}
}

// readByHelm returns the keys that have an effect whatever the templates say.
func (c *Chart) readByHelm() []Path {
	keys := []Path{fieldpath.New("tags")}
	for u := range c.top.units {
		keys = append(keys, u.Prefix.Child("global"), u.Prefix.Child("exports"))
		for _, d := range u.loaded.Dependencies {
			for condition := range strings.SplitSeq(d.Condition, ",") {
				if key := dotted(strings.TrimSpace(condition)); len(key) > 0 {
					keys = append(keys, u.Prefix.Join(key))
				}
			}
		}
	}
	return keys
}

type usage struct {
	*Release
	top    *flow.Key
	byHelm []Path
}

// unusedUnder takes all the mentions that can stand for the path, by name or by a range.
func (u usage) unusedUnder(at Path, value any, mentions []*flow.Key) []*Failure {
	var failures []*Failure
	for step, child := range fieldpath.Children(value) {
		key := at.Join(Path{step})
		var inner []*flow.Key
		for _, mention := range mentions {
			inner = append(inner, mention.Child(step.Key), mention.Child(flow.Any))
		}
		inner = slices.DeleteFunc(inner, func(mention *flow.Key) bool { return mention == nil || u.farFetched(mention, key) })
		switch {
		case child == nil, slices.ContainsFunc(mentions, (*flow.Key).Whole), slices.ContainsFunc(u.byHelm, key.Within), step.InList && len(inner) == 0:
		case len(inner) > 0 || slices.ContainsFunc(u.byHelm, key.Overlaps):
			failures = append(failures, u.unusedUnder(key, child, inner)...)
		case !u.anchors(key):
			failures = append(failures, &Failure{
				Rule: UnusedValue, Key: key, Message: fmt.Sprintf("no template reads the value %s", key), Hint: u.hint(key, mentions),
			})
		}
	}
	return failures
}

// farFetched discounts a helper that can look up any key at all by its name, as those for
// passwords do. That would excuse every slip; it excuses only keys that the chart declares.
func (u usage) farFetched(mention *flow.Key, key Path) bool {
	if mention.Path().Field() != flow.Any || mention.Parent().Ranged() || !mention.Whole() {
		return false
	}
	for chart := range u.chart.top.units {
		if slices.Equal(chart.Prefix, key.Parent()) {
			return !u.declared(key) || mention.Parent().Child(key.Field()) != nil
		}
	}
	return false
}

func (u usage) declared(key Path) bool {
	for chart := range u.chart.top.units {
		if key.Within(chart.Prefix) {
			if _, found := key[len(chart.Prefix):].Get(chart.loaded.Defaults); found {
				return true
			}
		}
	}
	return false
}

// anchors reports whether a key is there to be repeated elsewhere in its file.
func (u usage) anchors(key Path) bool {
	return slices.ContainsFunc(u.user.layers, func(l layer) bool {
		return l.file != nil && slices.ContainsFunc(l.trees(), func(tree parsedPart) bool {
			entry := tree.Find(key)
			return len(entry.Path) == len(key) && entry.HasAnchor()
		})
	})
}

func (u usage) hint(key Path, parents []*flow.Key) string {
	var siblings []string
	for _, parent := range parents {
		siblings = append(siblings, parent.Names()...)
	}
	if meant := spelling.Nearest(key.Field(), slices.Values(siblings)); meant != "" && meant != flow.Any {
		return "did you mean " + key.Parent().Child(meant).String() + "?"
	}
	if strings.Contains(key.Field(), ".") {
		return "in a values file each part of the name needs a level of its own"
	}
	// The nearest place that has a key of this name: below, then from each level above.
	for _, from := range parents {
		for ; from != nil; from = from.Parent() {
			for _, name := range append([]string{""}, from.Names()...) {
				place := cmp.Or(from.Child(name), from)
				if found := place.Child(key.Field()); found != nil && !strings.Contains(found.Path().String(), flow.Any) && u.fits(key, found) {
					return "did you mean " + found.Path().String() + "?"
				}
			}
		}
	}
	return ""
}

// fits keeps names that are found everywhere from being sent to just any place.
func (u usage) fits(key Path, place *flow.Key) bool {
	return key.Field() != "enabled" && key.Field() != "name" || len(place.Path()) > len(key) && place.Path().Within(key.Parent()) && len(key) > 1
}
