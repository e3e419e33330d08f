package validate

import (
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/catalog"
)

// farthestHome is how many steps up and down a misplaced field is looked for.
const farthestHome = 4

// whereFieldBelongs explains an unknown field that is known elsewhere: in a later version
// of Kubernetes, or at a place nearby.
func (v *Validator) whereFieldBelongs(s manifest, path Path) (Whereabouts, string) {
	for minor := catalog.Nearest(v.minor) + 1; minor <= catalog.Newest; minor++ {
		if s.api.Schema(minor).At(path) != nil {
			return InLaterVersion, fmt.Sprintf("Kubernetes has %s from %s on", path.Field(), release(minor))
		}
	}
	return s.whereNearby(path, v.shapeOf(s))
}

func (s manifest) whereNearby(path Path, schema *catalog.Schema) (Whereabouts, string) {
	if schema.At(path.Parent()) == nil {
		return Nowhere, ""
	}
	value, _ := path.Get(s.object)
	for places, distance := []Path{path.Parent()}, 0; distance < farthestHome; distance++ {
		places = neighbours(places, schema, path.Parent())
		for _, place := range places {
			home := schema.At(place)
			if field := home.Properties[path.Field()]; field != nil && len(field.Misfits(value)) == 0 && s.couldHold(place, home) {
				return AtAnotherPlace, path.Field() + " belongs " + describePlace(place, home)
			}
		}
	}
	return Nowhere, ""
}

// neighbours returns the maps one step further from the origin than the given ones.
func neighbours(places []Path, schema *catalog.Schema, origin Path) []Path {
	var next []Path
	for _, place := range places {
		if len(place) > 0 && origin.Within(place) {
			up := place.Parent()
			if place[len(place)-1].InList {
				up = up.Parent()
			}
			next = append(next, up)
		}
		fields := schema.At(place).Properties
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			down := place.Child(name)
			if name == "status" || origin.Within(down) {
				continue
			}
			if fields[name].Items != nil {
				down = down.Item(0)
			}
			next = append(next, down)
		}
	}
	return next
}

// couldHold keeps the search out of the many optional parts that an object does not use.
func (s manifest) couldHold(place Path, home *catalog.Schema) bool {
	_, present := place.Get(s.object)
	_, parentPresent := place.Parent().Get(s.object)
	usual := slices.Contains([]string{"spec", "metadata", "securityContext", "resources"}, place.Field())
	return present || usual && (parentPresent || home.Name == "core.v1.PodSpec")
}

func describePlace(place Path, home *catalog.Schema) string {
	switch {
	case len(place) == 0:
		return "at the top of the document"
	case home.Name == "core.v1.Container":
		return "on the container, under " + place.Parent().String()
	}
	return "under " + place.String()
}

// CountFields returns how many keys of an object are fields that its kind declares, as
// against labels, data and unknown fields. Of two readings of a document, the one with
// more fields is the likelier.
func (v *Validator) CountFields(object map[string]any) int {
	var count func(value any, schema *catalog.Schema) int
	count = func(value any, schema *catalog.Schema) (fields int) {
		for step, child := range fieldpath.Children(value) {
			if field := schema.Properties[step.Key]; field != nil {
				fields += 1 + count(child, field)
			} else if step.InList && schema.Items != nil {
				fields += count(child, schema.Items)
			}
		}
		return fields
	}
	if schema := v.shapeOf(newManifest(object)); schema != nil {
		return count(object, schema)
	}
	return count(object["metadata"], catalog.Definition("meta.v1.ObjectMeta", v.minor))
}
