package valueuse

import (
	"fmt"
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
	if strings.Contains(key.Field(), ".") {
		return Unread{Key: key, Hint: "in a values file each part of the name needs a level of its own"}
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
	return Unread{Key: key}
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
