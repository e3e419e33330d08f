package renderer

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/inspect"
	"helm-validate/internal/base/template/flow"
)

// UnusedValues warns of the keys in the user's files and flags that no template of the
// chart or its subcharts can read, in any branch.
func (r *Release) UnusedValues() (failures []*Failure) {
	if len(r.user.given()) == 0 {
		return nil
	}
	for _, unread := range r.unread(r.user.merged, false) {
		failures = append(failures, &Failure{
			Rule: UnusedValue, Key: unread.Key, Message: fmt.Sprintf("no template reads the value %s", unread.Key), Hint: unread.Hint,
		})
	}
	return failures
}

// unread takes the user's values, or else a chart's own, under the chart's prefix.
func (r *Release) unread(values map[string]any, own bool) []inspect.Unread {
	if r.mentions() == nil {
		return nil
	}
	u := usage{Release: r, own: own, byHelm: r.chart.readByHelm(), nearby: map[*flow.Key]*surroundings{}, quoted: map[*unit]map[string]bool{}}
	return u.unusedUnder(nil, values, []*flow.Key{r.mentions()})
}

func (r *Release) findMentions() *flow.Key {
	analysis := r.chart.newAnalysis()
	r.chart.follow(analysis, r.user.all())
	if analysis.Incomplete {
		return nil
	}
	for _, key := range r.chart.readByHelm() {
		if key.Field() != "tags" && key.Field() != "exports" { // too common as words to be offered as a spelling
			analysis.Values.Mention(key)
		}
	}
	return analysis.Values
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
	// own is set for a chart's own values, of which it proves nothing that they are declared.
	own    bool
	byHelm []Path
	// nearby and quoted are filled on first use, so that each further key costs the same.
	nearby map[*flow.Key]*surroundings
	quoted map[*unit]map[string]bool
}

// unusedUnder takes all the mentions that can stand for the path, by name or by a range.
func (u usage) unusedUnder(at Path, value any, mentions []*flow.Key) (unread []inspect.Unread) {
	for step, child := range fieldpath.Children(value) {
		key := at.Join(Path{step})
		var inner []*flow.Key
		for _, mention := range mentions {
			inner = append(inner, mention.Child(step.Key), mention.Child(flow.Any))
		}
		inner = slices.DeleteFunc(inner, func(mention *flow.Key) bool { return mention == nil || u.farFetched(mention, key, child) })
		readWhole := slices.ContainsFunc(mentions, (*flow.Key).PrintedWhole) || slices.ContainsFunc(u.byHelm, key.Within)
		switch {
		case step.Key == "global" && u.chartAt(at) != nil:
			unread = append(unread, u.misspeltGlobals(u.chartAt(at), child)...)
		case child == nil && !u.own, readWhole, step.InList && len(inner) == 0:
		case len(inner) > 0 || slices.ContainsFunc(u.byHelm, key.Overlaps):
			unread = append(unread, u.unusedUnder(key, child, inner)...)
		case len(mentions) > 0 && !u.anchors(key) && !u.spelt(key):
			unread = append(unread, u.explain(key, child, mentions))
		}
	}
	return unread
}

// misspeltGlobals leaves out the globals that are like none that is read, since one file of
// them often serves many charts.
func (u usage) misspeltGlobals(owner *unit, globals any) []inspect.Unread {
	var mentions []*flow.Key
	for chart := range owner.units {
		top := u.mentions()
		for _, step := range chart.Prefix {
			top = top.Child(step.Key)
		}
		if top.PrintedWhole() {
			return nil
		}
		mentions = append(mentions, top.Child("global"))
	}
	u.byHelm = nil
	return slices.DeleteFunc(u.unusedUnder(owner.Prefix.Child("global"), globals, mentions), func(unread inspect.Unread) bool {
		return unread.Mention == nil || !u.own && u.declared(unread.Key)
	})
}

// chartAt returns the chart whose values are under a key, or nil.
func (u usage) chartAt(key Path) *unit {
	for chart := range u.chart.top.units {
		if slices.Equal(chart.Prefix, key) {
			return chart
		}
	}
	return nil
}

// farFetched discounts a helper that can look up any top-level key by its name, as those for
// passwords do. That would excuse every slip. It excuses the keys that the chart declares,
// and those that have the fields which the helper goes on to read.
func (u usage) farFetched(mention *flow.Key, key Path, value any) bool {
	if mention.Path().Field() != flow.Any || mention.Parent().Ranged() {
		return false
	}
	for step := range fieldpath.Children(value) {
		if mention.Child(step.Key) != nil && !mention.PrintedWhole() && u.nearest(key, mention.Parent()) == "" {
			return false
		}
	}
	if u.chartAt(key.Parent()) == nil {
		return false
	} else if mention.Parent().Child(key.Field()) != nil {
		return mention.PrintedWhole() // the key is known by name, so its slips can be found
	}
	return u.own || !u.declared(key)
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
	for chart := range u.chart.top.units {
		if u.own && key.Within(chart.Prefix) && chart.defaults.anchors(key[len(chart.Prefix):]) {
			return true
		}
	}
	return slices.ContainsFunc(u.user.given(), func(l parsedLayer) bool { return l.anchors(key) })
}

func (l parsedLayer) anchors(key Path) bool {
	return l.file != nil && len(key) > 0 && slices.ContainsFunc(l.trees(), func(tree parsedPart) bool {
		entry := tree.Find(key)
		return len(entry.Path) == len(key) && entry.HasAnchor()
	})
}
