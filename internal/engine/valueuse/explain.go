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

// explain guesses what the author meant by a key that no template reads. parents are the mentions of the key's parent.
func (u usage) explain(key renderer.Path, value any, parents []*flow.Key) Unread {
	owner := u.chartAt(key.Parent())
	if aliased := aliased(owner, key.Field()); aliased != nil {
		hint := fmt.Sprintf("the subchart %s has an alias, so its values go under %s", key.Field(), aliased.Prefix)
		return Unread{Key: key, Meant: aliased.Prefix, Hint: hint}
	}
	if name := u.nearest(key, parents...); name != "" {
		unread := Misplaced(key, key.Parent().Child(name))
		hasName := func(parent *flow.Key) bool { return parent.Child(name) != nil }
		unread.Mention = parents[slices.IndexFunc(parents, hasName)].Child(name)
		unread.IsTypo = u.neighboursUnder(unread.Mention.Parent()).children.IsTypo(key.Field(), name)
		return unread
	}
	siblings, _ := u.defaultOf(key.Parent())
	declared := fieldpath.As[map[string]any](siblings)
	if _, isDeclared := declared[key.Field()]; !isDeclared {
		// A template may use a key that it does not name, as when the chart copies its values.
		if name, isTypo := spelling.Suggest(key.Field(), maps.Keys(declared)); name != "" && !isNamedOnly(parents) {
			unread := Misplaced(key, key.Parent().Child(name))
			unread.IsTypo = isTypo
			return unread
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
	if place := u.atOtherLevel(key, parents[0]); place != nil {
		return Misplaced(key, place.Path())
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

// atOtherLevel looks for the right place of a key that is at the wrong level. It returns the only place, one level down
// or any number of levels up, where templates read a key of that name. It returns nil for a user's key that the chart's
// values.yaml also has.
func (u usage) atOtherLevel(key renderer.Path, parent *flow.Key) *flow.Key {
	isInList := slices.ContainsFunc(key, func(step fieldpath.Step) bool { return step.InList })
	for from := parent; from != nil && (u.ofChart || !u.declared(key)); from = from.Parent() {
		if slices.Contains(from.Path(), fieldpath.Step{Key: flow.Any}) {
			continue
		} else if place := from.Child(key.Field()); place != nil {
			return place
		} else if isInList {
			continue // a field of a list's item does not belong in some other map
		}
		if places := u.neighboursUnder(from).grandchildren[key.Field()]; len(places) == 1 {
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
		if name := u.neighboursUnder(parent).children.Nearest(key.Field()); name != "" {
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

func (u usage) neighboursUnder(parent *flow.Key) *neighbours {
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
