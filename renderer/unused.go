package renderer

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/flow"
	"helm-validate/internal/base/spelling"
)

// UnusedValues warns of the keys in the user's files and flags that no template of the
// chart or its subcharts can read, in any branch.
func (r *Release) UnusedValues() []*Failure {
	if len(r.user.given()) == 0 {
		return nil
	}
	analysis := flow.New(r.chart.top.Chart)
	r.chart.follow(analysis, r.user.merged)
	if analysis.Incomplete {
		return nil
	}
	u := usage{Release: r, byHelm: r.chart.readByHelm(), nearby: map[*flow.Key]*surroundings{}, quoted: map[*unit]map[string]bool{}}
	return u.unusedUnder(nil, r.user.merged, []*flow.Key{analysis.Values})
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
	byHelm []Path
	// nearby and quoted are filled on first use, so that each further key costs the same.
	nearby map[*flow.Key]*surroundings
	quoted map[*unit]map[string]bool
}

// surroundings index the keys that templates mention under one key.
type surroundings struct {
	children *spelling.Index
	// grandchildren are by name.
	grandchildren map[string][]*flow.Key
}

func (u usage) under(parent *flow.Key) *surroundings {
	if u.nearby[parent] == nil {
		s := &surroundings{spelling.NewIndex(slices.Values(parent.Names())), map[string][]*flow.Key{}}
		for _, child := range parent.Names() {
			if child == flow.Any {
				continue
			}
			for _, name := range parent.Child(child).Names() {
				s.grandchildren[name] = append(s.grandchildren[name], parent.Child(child).Child(name))
			}
		}
		u.nearby[parent] = s
	}
	return u.nearby[parent]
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
		inner = slices.DeleteFunc(inner, func(mention *flow.Key) bool { return mention == nil || u.farFetched(mention, key, child) })
		readWhole := slices.ContainsFunc(mentions, (*flow.Key).Whole) || slices.ContainsFunc(u.byHelm, key.Within)
		switch {
		case child == nil, readWhole, step.InList && len(inner) == 0:
		case len(inner) > 0 || slices.ContainsFunc(u.byHelm, key.Overlaps):
			failures = append(failures, u.unusedUnder(key, child, inner)...)
		case len(mentions) > 0 && !u.anchors(key) && !u.spelt(key):
			failures = append(failures, &Failure{
				Rule: UnusedValue, Key: key, Message: fmt.Sprintf("no template reads the value %s", key), Hint: u.hint(key, mentions),
			})
		}
	}
	return failures
}

// farFetched discounts a helper that can look up any top-level key by its name, as those for
// passwords do. That would excuse every slip. It excuses the keys that the chart declares,
// and those that have the fields which the helper goes on to read.
func (u usage) farFetched(mention *flow.Key, key Path, value any) bool {
	if mention.Path().Field() != flow.Any || mention.Parent().Ranged() {
		return false
	}
	for step := range fieldpath.Children(value) {
		if mention.Child(step.Key) != nil && !mention.Whole() && u.nearest(key, mention.Parent()) == "" {
			return false
		}
	}
	for chart := range u.chart.top.units {
		if slices.Equal(chart.Prefix, key.Parent()) {
			if mention.Parent().Child(key.Field()) != nil {
				return mention.Whole() // the key is known by name, so its slips can be found
			}
			return !u.declared(key)
		}
	}
	return false
}

func (u usage) nearest(key Path, parents ...*flow.Key) string {
	var siblings []string
	for _, parent := range parents {
		if name := u.under(parent).children.Nearest(key.Field()); name != "" {
			siblings = append(siblings, name)
		}
	}
	return spelling.Nearest(key.Field(), slices.Values(siblings))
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

// spelt reports whether a template has the key in a string, as in "auth.password", for a
// helper to look up.
func (u usage) spelt(key Path) bool {
	for owner := range u.chart.top.units {
		inner := key[min(len(owner.Prefix), len(key)):]
		if key.Within(owner.Prefix) && len(inner) > 1 && u.quotedIn(owner)[inner.String()] {
			return true
		}
	}
	return false
}

// quotedIn returns the dotted words that stand between double quotes in the templates of a
// chart and its subcharts.
func (u usage) quotedIn(owner *unit) map[string]bool {
	if u.quoted[owner] == nil {
		words := map[string]bool{}
		for chart := range owner.units {
			for _, t := range chart.Templates {
				for piece := range strings.SplitSeq(t.Text, `"`) {
					if strings.Contains(piece, ".") && !strings.ContainsAny(piece, " \n") {
						words[piece] = true
					}
				}
			}
		}
		u.quoted[owner] = words
	}
	return u.quoted[owner]
}

// anchors reports whether a key is there to be repeated elsewhere in its file.
func (u usage) anchors(key Path) bool {
	return slices.ContainsFunc(u.user.layers, func(l parsedLayer) bool {
		return l.file != nil && slices.ContainsFunc(l.trees(), func(tree parsedPart) bool {
			entry := tree.Find(key)
			return len(entry.Path) == len(key) && entry.HasAnchor()
		})
	})
}

func (u usage) hint(key Path, parents []*flow.Key) string {
	if meant := u.nearest(key, parents...); meant != "" {
		return "did you mean " + key.Parent().Child(meant).String() + "?"
	}
	if strings.Contains(key.Field(), ".") {
		return "in a values file each part of the name needs a level of its own"
	}
	// A key that the chart declares is in its place. Any other may belong a level further
	// down or up, if there is just one such place.
	for from := parents[0]; from != nil && !u.declared(key); from = from.Parent() {
		if slices.Contains(from.Path(), fieldpath.Step{Key: flow.Any}) {
			continue
		} else if place := from.Child(key.Field()); place != nil {
			return "did you mean " + place.Path().String() + "?"
		}
		if places := u.under(from).grandchildren[key.Field()]; len(places) == 1 {
			return "did you mean " + places[0].Path().String() + "?"
		} else if len(places) > 1 {
			break
		}
	}
	return ""
}
