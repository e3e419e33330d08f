// Package valueuse finds the keys of the values that no template reads, and suggests the keys that were probably meant.
package valueuse

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// An Unread is a key of the values that has no effect.
type Unread struct {
	Key fieldpath.Path
	// Meant is the key that the author probably meant, or nil.
	Meant fieldpath.Path
	// Mention records how the templates use Meant. It is set only if Meant is a sibling of Key with a similar spelling.
	Mention *flow.Key
	// IsTypo is set if Key is a typo of Meant, and of no other sibling.
	IsTypo bool
	// IsDeclared is set if the chart's values.yaml has Key, and the analysis could not prove that Key is unread.
	IsDeclared bool
	Hint       string
}

// Misplaced returns the Unread for a key that was probably meant to be another key.
func Misplaced(key, meant fieldpath.Path) Unread {
	return Unread{Key: key, Meant: meant, Hint: "did you mean " + meant.String() + "?"}
}

// IsRespelt reports whether Meant differs from Key only in its last name.
func (u Unread) IsRespelt() bool {
	return u.Meant != nil && slices.Equal(u.Meant.Parent(), u.Key.Parent())
}

// Check returns a warning for each key in the user's files and flags that no template of the chart or its
// subcharts can read, in any branch.
func Check(r *renderer.Release) (failures []*renderer.Failure) {
	if len(r.UserValues.Layers) == 0 {
		return nil
	}
	for _, unread := range Find(r, r.UserValues.Merged, false) {
		failures = append(failures, &renderer.Failure{
			Rule: rule.UnusedValue, Key: unread.Key, MeantKey: unread.Meant,
			Message: fmt.Sprintf("no template reads the value %s", unread.Key), Hint: unread.Hint,
		})
	}
	return failures
}

// Find returns the keys in values that no template can read. If own is false, values holds the user's values. If own is
// true, values holds a chart's own defaults, nested under that chart's prefix.
func Find(r *renderer.Release, values map[string]any, own bool) []Unread {
	if r.Mentions() == nil {
		return nil
	}
	return newUsage(r, values, own).unusedUnder(nil, values, []*flow.Key{r.Mentions()})
}

func newUsage(r *renderer.Release, values map[string]any, own bool) usage {
	return usage{
		Release: r, checked: values, ofChart: own, byHelm: r.Index.ReadByHelm(),
		nearby: map[*flow.Key]*neighbours{}, quoted: map[*chartindex.Component]map[string]bool{},
	}
}

// usage is the state of one search for unread keys.
type usage struct {
	*renderer.Release
	// checked holds the values that are being checked.
	checked map[string]any
	// ofChart is set when a chart's own values.yaml is being checked. Being in values.yaml is then no
	// evidence that a key is used.
	ofChart bool
	// byHelm lists the keys that Helm itself reads, such as the conditions of subcharts.
	byHelm []renderer.Path
	// nearby and quoted cache the results of neighboursUnder and quotedIn. Without them the work would grow
	// quadratically with the number of keys.
	nearby map[*flow.Key]*neighbours
	quoted map[*chartindex.Component]map[string]bool
}

// unusedUnder returns the unread keys under a path. mentions are all the ways in which templates refer to
// that path, by name or through a range.
func (u usage) unusedUnder(at renderer.Path, value any, mentions []*flow.Key) (unread []Unread) {
	for step, child := range fieldpath.Children(value) {
		key := at.Join(renderer.Path{step})
		var inner []*flow.Key
		for _, mention := range mentions {
			inner = append(inner, mention.Child(step.Key), mention.Child(flow.Any))
		}
		inner = slices.DeleteFunc(inner, func(mention *flow.Key) bool {
			return mention == nil || u.isTooGeneral(mention, key, child)
		})
		readWhole := slices.ContainsFunc(mentions, (*flow.Key).PrintedWhole) ||
			slices.ContainsFunc(u.byHelm, key.Within)
		switch {
		case step.Key == "global" && u.chartAt(at) != nil:
			unread = append(unread, u.misspeltGlobals(u.chartAt(at), child)...)
		case child == nil && !u.ofChart, readWhole, step.InList && len(inner) == 0:
		case len(inner) > 0 || slices.ContainsFunc(u.byHelm, key.Overlaps):
			unread = append(unread, u.unusedUnder(key, child, inner)...)
		case len(mentions) > 0 && !u.hasAnchor(key) && !u.isQuoted(key) && !u.repeatsDefaults(key, child):
			unread = append(unread, u.explain(key, child, mentions))
		}
	}
	return unread
}

// misspeltGlobals returns the unread globals that resemble one that is read. Other unread globals are not
// reported, because one file of globals often serves many charts.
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

// ownerOf returns the innermost chart whose values contain a key.
func (u usage) ownerOf(key renderer.Path) *chartindex.Component {
	owner := u.Index.Top
	for chart := range owner.All {
		if len(key) > len(chart.Prefix) && key.Within(chart.Prefix) {
			owner = chart
		}
	}
	return owner
}

// defaultOf returns the value that a key would have if the values that are being checked did not set it.
func (u usage) defaultOf(key renderer.Path) (value any, found bool) {
	for chart := range u.Index.Top.All {
		if key.Within(chart.Prefix) && (!u.ofChart || chart == u.ownerOf(key) || len(key) == len(chart.Prefix)) {
			if value, found = key[len(chart.Prefix):].Get(chart.Loaded.Defaults); found {
				break
			}
		}
	}
	return value, found
}

// repeatsDefaults reports whether the user's value for a key changes nothing in the chart's own values.yaml. It then
// does not matter that no template reads it.
func (u usage) repeatsDefaults(key renderer.Path, value any) bool {
	declared, isDeclared := u.defaultOf(key)
	if u.ofChart || !isDeclared {
		return false
	}
	for inner, part := range fieldpath.Walk(value) {
		if _, isMap := part.(map[string]any); !isMap && !reflect.DeepEqual(inner.At(declared), part) {
			return false
		}
	}
	return true
}

// isTooGeneral reports whether a mention must not count as reading a key. Some helpers, such as those for
// passwords, can look up any top-level key by name, which would hide every typo. Such a mention only counts
// for keys in the chart's values.yaml, and for keys that have the fields that the helper goes on to read.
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
		return mention.PrintedWhole() // templates also name the key, so typos under it can be found
	}
	return u.ofChart || !u.declared(key)
}

// declared reports whether a chart's values.yaml has key.
func (u usage) declared(key renderer.Path) bool {
	u.ofChart = false
	_, found := u.defaultOf(key)
	return found
}

// isQuoted reports whether a template has the key in a string, such as "auth.password", that a helper may look up.
func (u usage) isQuoted(key renderer.Path) bool {
	for owner := range u.Index.Top.All {
		inner := key[min(len(owner.Prefix), len(key)):]
		if key.Within(owner.Prefix) && len(inner) > 1 && u.quotedIn(owner)[inner.String()] {
			return true
		}
	}
	return false
}

// quotedIn returns the quoted strings that look like dotted keys, in the templates of a chart and its subcharts.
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

// hasAnchor reports whether a key has a YAML anchor at any depth. Such a key exists to be reused elsewhere in its file.
func (u usage) hasAnchor(key renderer.Path) bool { return u.hasEntry(key, yamldoc.Entry.HasAnchor) }

// hasEntry reports whether a file of the values that are being checked has an entry for a key that passes a test.
func (u usage) hasEntry(key renderer.Path, passes func(yamldoc.Entry) bool) bool {
	for chart := range u.Index.Top.All {
		if u.ofChart && key.Within(chart.Prefix) && chart.Defaults.HasEntry(key[len(chart.Prefix):], passes) {
			return true
		}
	}
	return slices.ContainsFunc(u.UserValues.Layers, func(l chartindex.Layer) bool { return l.HasEntry(key, passes) })
}
