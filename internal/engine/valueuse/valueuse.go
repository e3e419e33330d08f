// Package valueuse finds the keys of the values that no template reads, and suggests the keys that were probably meant.
package valueuse

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/template/flow"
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
	Hint   string
}

// Check returns a warning for each key in the user's files and flags that no template of the chart or its
// subcharts can read, in any branch.
func Check(r *renderer.Release) (failures []*renderer.Failure) {
	if len(r.UserValues.Layers) == 0 {
		return nil
	}
	for _, unread := range Find(r, r.UserValues.Merged, false) {
		failures = append(failures, &renderer.Failure{
			Rule: renderer.UnusedValue, Key: unread.Key,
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
	return newUsage(r, own).unusedUnder(nil, values, []*flow.Key{r.Mentions()})
}

func newUsage(r *renderer.Release, own bool) usage {
	return usage{
		Release: r, ofChart: own, byHelm: r.Index.ReadByHelm(),
		nearby: map[*flow.Key]*neighbours{}, quoted: map[*chartindex.Component]map[string]bool{},
	}
}

// usage is the state of one search for unread keys.
type usage struct {
	*renderer.Release
	// ofChart is set when a chart's own values.yaml is being checked. Being in values.yaml is then no
	// evidence that a key is used.
	ofChart bool
	byHelm  []renderer.Path
	// nearby and quoted are caches. Without them the work would grow quadratically with the number of keys.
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
		case len(mentions) > 0 && !u.hasAnchor(key) && !u.isQuoted(key):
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

// hasAnchor reports whether a key defines a YAML anchor. Such a key exists to be reused elsewhere in its file.
func (u usage) hasAnchor(key renderer.Path) bool {
	for chart := range u.Index.Top.All {
		if u.ofChart && key.Within(chart.Prefix) && chart.Defaults.HasAnchor(key[len(chart.Prefix):]) {
			return true
		}
	}
	return slices.ContainsFunc(u.UserValues.Layers, func(l chartindex.Layer) bool { return l.HasAnchor(key) })
}

// explain guesses what the author meant by a key that no template reads. parents are the mentions of the key's parent.
func (u usage) explain(key renderer.Path, value any, parents []*flow.Key) Unread {
	meant := func(path renderer.Path) Unread {
		return Unread{Key: key, Meant: path, Hint: "did you mean " + path.String() + "?"}
	}
	owner := u.chartAt(key.Parent())
	if aliased := aliased(owner, key.Field()); aliased != nil {
		hint := fmt.Sprintf("the subchart %s has an alias, so its values go under %s", key.Field(), aliased.Prefix)
		return Unread{Key: key, Meant: aliased.Prefix, Hint: hint}
	}
	if name := u.nearest(key, parents...); name != "" {
		unread := meant(key.Parent().Child(name))
		hasName := func(parent *flow.Key) bool { return parent.Child(name) != nil }
		unread.Mention = parents[slices.IndexFunc(parents, hasName)].Child(name)
		unread.IsTypo = u.under(unread.Mention.Parent()).children.IsTypo(key.Field(), name)
		return unread
	}
	siblings, _ := u.defaultOf(key.Parent())
	declared := fieldpath.As[map[string]any](siblings)
	if _, isDeclared := declared[key.Field()]; !isDeclared {
		// A template may use a key that it does not name, as when the chart copies its values.
		if name := spelling.Nearest(key.Field(), maps.Keys(declared)); name != "" && !isNamedOnly(parents) {
			return meant(key.Parent().Child(name))
		}
	}
	if owner != nil && owner.Parent != nil && owner.Dependency.Condition == "" && key.Field() == "enabled" {
		const hint = "Helm installs the subchart %s anyway, because its entry in Chart.yaml has no condition"
		return Unread{Key: key, Hint: fmt.Sprintf(hint, owner.Name)}
	}
	if len(parents) == 0 {
		return Unread{Key: key}
	}
	if strings.Contains(key.Field(), ".") {
		return Unread{Key: key, Hint: dottedKeyHint(key, parents[0])}
	}
	var inner []string
	for step := range fieldpath.Children(value) {
		if parents[0].Child(step.Key) != nil {
			inner = append(inner, step.Key)
		}
	}
	if owner != nil && owner.Loaded.Name == key.Field() && len(inner) > 0 {
		hint := "a chart's values do not go under its own name: move " + strings.Join(inner, ", ") + " up a level"
		return Unread{Key: key, Hint: hint}
	}
	if place := u.elsewhere(key, parents[0]); place != nil {
		return meant(place.Path())
	}
	// Do not suggest a move for a top-level key, which may be meant for another chart, or for a map that holds only
	// "enabled", which matches almost anywhere.
	isExtraLevel := len(key) > 1 && len(inner) > 0 && len(inner) == len(fieldpath.As[map[string]any](value))
	if isExtraLevel && !slices.Equal(inner, []string{"enabled"}) {
		return Unread{Key: key, Hint: "move " + strings.Join(inner, ", ") + " up a level"}
	}
	return Unread{Key: key}
}

// isNamedOnly reports whether templates read the keys under these mentions only by name, and
// never by printing a whole map.
func isNamedOnly(mentions []*flow.Key) bool {
	for _, mention := range mentions {
		for ; mention != nil; mention = mention.Parent() {
			if mention.PrintedWhole() {
				return false
			}
		}
	}
	return len(mentions) > 0
}

// dottedKeyHint explains a key with a dot in its name. That is either a path, written as for --set, or the name of
// an annotation or a label that belongs in one of the maps next to it.
func dottedKeyHint(key renderer.Path, parent *flow.Key) string {
	if first, _, _ := strings.Cut(key.Field(), "."); parent.Child(first) != nil {
		return "in a values file each part of the name needs a level of its own"
	}
	var places []string
	for _, name := range parent.Names() {
		if name != flow.Any && parent.Child(name).PrintedWhole() {
			places = append(places, name)
		}
	}
	const maxPlaces = 6
	if len(places) == 0 || len(places) > maxPlaces || len(key) == 1 {
		return ""
	}
	return fmt.Sprintf("under %s the templates read only %s", key.Parent(), strings.Join(places, ", "))
}

// aliased returns the first subchart of u with the given name, if that subchart is only installed under an
// alias. u may be nil.
func aliased(u *chartindex.Component, name string) *chartindex.Component {
	if u == nil || slices.ContainsFunc(u.Subcharts, func(subchart *flow.Chart) bool { return subchart.Name == name }) {
		return nil
	}
	for _, subchart := range u.Children {
		if subchart.Loaded.Name == name {
			return subchart
		}
	}
	return nil
}

// elsewhere looks for a key that is at the wrong level. It returns the only place, one level down or any
// number of levels up, where templates read a key of that name. It returns nil for a user's key that the
// chart's values.yaml also has.
func (u usage) elsewhere(key renderer.Path, parent *flow.Key) *flow.Key {
	for from := parent; from != nil && (u.ofChart || !u.declared(key)); from = from.Parent() {
		if slices.Contains(from.Path(), fieldpath.Step{Key: flow.Any}) {
			continue
		} else if place := from.Child(key.Field()); place != nil {
			return place
		}
		if places := u.under(from).grandchildren[key.Field()]; len(places) == 1 {
			return places[0]
		} else if len(places) > 1 {
			break
		}
	}
	return nil
}

func (u usage) nearest(key renderer.Path, parents ...*flow.Key) string {
	var siblings []string
	for _, parent := range parents {
		if name := u.under(parent).children.Nearest(key.Field()); name != "" {
			siblings = append(siblings, name)
		}
	}
	return spelling.Nearest(key.Field(), slices.Values(siblings))
}

// neighbours indexes the keys that templates mention under one key.
type neighbours struct {
	children *spelling.Index
	// grandchildren holds the keys two levels down, by their last name.
	grandchildren map[string][]*flow.Key
}

func (u usage) under(parent *flow.Key) *neighbours {
	if u.nearby[parent] == nil {
		s := &neighbours{spelling.NewIndex(slices.Values(parent.Names())), map[string][]*flow.Key{}}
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
