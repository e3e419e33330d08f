// Package valueuse finds the keys of the values that no template reads, and what was meant by them.
package valueuse

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// An Unread is a key of the values that has no effect.
type Unread struct {
	Key fieldpath.Path
	// Meant is the key that the author probably meant, or nil.
	Meant fieldpath.Path
	// Mention is set if Meant is a sibling of Key with a similar spelling.
	Mention *flow.Key
	// IsTypo is set if Key is a typo of Meant, and of no other sibling.
	IsTypo bool
	Hint   string
}

// Check warns of the keys in the user's files and flags that no template of the
// chart or its subcharts can read, in any branch.
func Check(r *renderer.Release) (failures []*renderer.Failure) {
	if len(r.UserValues.Layers) == 0 {
		return nil
	}
	for _, unread := range Find(r, r.UserValues.Merged, false) {
		failures = append(failures, &renderer.Failure{
			Rule: renderer.UnusedValue, Key: unread.Key, Message: fmt.Sprintf("no template reads the value %s", unread.Key), Hint: unread.Hint,
		})
	}
	return failures
}

// Find takes the user's values, or else a chart's own, under the chart's prefix.
func Find(r *renderer.Release, values map[string]any, own bool) []Unread {
	if r.Mentions() == nil {
		return nil
	}
	u := usage{Release: r, ofChart: own, byHelm: r.Index.ReadByHelm(), nearby: map[*flow.Key]*neighbours{}, quoted: map[*chartindex.Component]map[string]bool{}}
	return u.unusedUnder(nil, values, []*flow.Key{r.Mentions()})
}

type usage struct {
	*renderer.Release
	// ofChart is set for a chart's own values, of which it proves nothing that they are declared.
	ofChart bool
	byHelm  []renderer.Path
	// nearby and quoted are filled on first use, so that each further key costs the same.
	nearby map[*flow.Key]*neighbours
	quoted map[*chartindex.Component]map[string]bool
}

// unusedUnder takes all the mentions that can stand for the path, by name or by a range.
func (u usage) unusedUnder(at renderer.Path, value any, mentions []*flow.Key) (unread []Unread) {
	for step, child := range fieldpath.Children(value) {
		key := at.Join(renderer.Path{step})
		var inner []*flow.Key
		for _, mention := range mentions {
			inner = append(inner, mention.Child(step.Key), mention.Child(flow.Any))
		}
		inner = slices.DeleteFunc(inner, func(mention *flow.Key) bool { return mention == nil || u.isTooGeneral(mention, key, child) })
		readWhole := slices.ContainsFunc(mentions, (*flow.Key).PrintedWhole) || slices.ContainsFunc(u.byHelm, key.Within)
		switch {
		case step.Key == "global" && u.chartAt(at) != nil:
			unread = append(unread, u.misspeltGlobals(u.chartAt(at), child)...)
		case child == nil && !u.ofChart, readWhole, step.InList && len(inner) == 0:
		case len(inner) > 0 || slices.ContainsFunc(u.byHelm, key.Overlaps):
			unread = append(unread, u.unusedUnder(key, child, inner)...)
		case len(mentions) > 0 && !u.hasAnchor(key) && !u.isQuoted(key):
			unread = append(unread, u.explain(key, child, mentions))
		}
	}
	return unread
}

// misspeltGlobals leaves out the globals that are like none that is read, since one file of
// them often serves many charts.
func (u usage) misspeltGlobals(owner *chartindex.Component, globals any) []Unread {
	var mentions []*flow.Key
	for chart := range owner.All {
		top := u.Mentions()
		for _, step := range chart.Prefix {
			top = top.Child(step.Key)
		}
		if top.PrintedWhole() {
			return nil
		}
		mentions = append(mentions, top.Child("global"))
	}
	u.byHelm = nil
	return slices.DeleteFunc(u.unusedUnder(owner.Prefix.Child("global"), globals, mentions), func(unread Unread) bool {
		return unread.Mention == nil || !u.ofChart && u.declared(unread.Key)
	})
}

// chartAt returns the chart whose values are under a key, or nil.
func (u usage) chartAt(key renderer.Path) *chartindex.Component {
	for chart := range u.Index.Top.All {
		if slices.Equal(chart.Prefix, key) {
			return chart
		}
	}
	return nil
}

// isTooGeneral discounts a helper that can look up any top-level key by its name, as those for
// passwords do. That would excuse every slip. It excuses the keys that the chart declares,
// and those that have the fields which the helper goes on to read.
func (u usage) isTooGeneral(mention *flow.Key, key renderer.Path, value any) bool {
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
	return u.ofChart || !u.declared(key)
}

func (u usage) declared(key renderer.Path) bool {
	for chart := range u.Index.Top.All {
		if key.Within(chart.Prefix) {
			if _, found := key[len(chart.Prefix):].Get(chart.Loaded.Defaults); found {
				return true
			}
		}
	}
	return false
}

// isQuoted reports whether a template has the key in a string, as in "auth.password", for a
// helper to look up.
func (u usage) isQuoted(key renderer.Path) bool {
	for owner := range u.Index.Top.All {
		inner := key[min(len(owner.Prefix), len(key)):]
		if key.Within(owner.Prefix) && len(inner) > 1 && u.quotedIn(owner)[inner.String()] {
			return true
		}
	}
	return false
}

// quotedIn returns the dotted words that stand between double quotes in the templates of a
// chart and its subcharts.
func (u usage) quotedIn(owner *chartindex.Component) map[string]bool {
	if u.quoted[owner] == nil {
		words := map[string]bool{}
		for chart := range owner.All {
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

// hasAnchor reports whether a key is there to be repeated elsewhere in its file.
func (u usage) hasAnchor(key renderer.Path) bool {
	for chart := range u.Index.Top.All {
		if u.ofChart && key.Within(chart.Prefix) && chart.Defaults.HasAnchor(key[len(chart.Prefix):]) {
			return true
		}
	}
	return slices.ContainsFunc(u.UserValues.Layers, func(l chartindex.Layer) bool { return l.HasAnchor(key) })
}
