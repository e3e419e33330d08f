package validate

import (
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/catalog"
)

// maxMisplacement is how many levels up and down to search for the right place of a misplaced field.
const maxMisplacement = 4

// whereFieldBelongs looks for an unknown field in later versions of Kubernetes, and then at nearby places in the
// object. It returns where the field exists, and a hint.
func (v *Validator) whereFieldBelongs(m manifest, path Path) (Existence, string) {
	for minor := catalog.Nearest(v.minor) + 1; minor <= catalog.Newest; minor++ {
		if m.api.Schema(minor).At(path) != nil {
			return InLaterVersion, fmt.Sprintf("%s was added in Kubernetes %s", path.Field(), minorVersion(minor))
		}
	}
	return m.whereNearby(path, v.shapeOf(m))
}

// whereNearby does a breadth-first search of the schema for a map that has the field.
func (m manifest) whereNearby(path Path, schema *catalog.Schema) (Existence, string) {
	if schema.At(path.Parent()) == nil {
		return Nowhere, ""
	}
	value := m.get(path)
	for places, distance := []Path{path.Parent()}, 0; distance < maxMisplacement; distance++ {
		places = neighbours(places, schema, path.Parent())
		for _, place := range places {
			home := schema.At(place)
			field := home.Properties[path.Field()]
			hasSameParentName := place.Field() == path.Parent().Field() && m.has(place.Parent())
			if field != nil && len(field.Misfits(value)) == 0 && (hasSameParentName || m.couldHold(place, home)) {
				return AtAnotherPlace, path.Field() + " belongs " + describePlace(place, home)
			}
		}
	}
	return Nowhere, ""
}

// neighbours returns the paths that are one step further from origin than the given places: their parents and their
// fields. origin is the map in which the search started.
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

// couldHold reports whether the map at place exists in the object, or is one that people commonly add, such as
// securityContext. This test keeps the search out of the many optional parts that an object does not use.
func (m manifest) couldHold(place Path, home *catalog.Schema) bool {
	usual := slices.Contains([]string{"spec", "metadata", "securityContext", "resources"}, place.Field())
	return m.has(place) || usual && (m.has(place.Parent()) || home.Name == "core.v1.PodSpec")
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

// CountFields returns how many keys of an object are fields of its kind. Labels, data keys and unknown fields do not
// count. Callers use the count to choose between two ways of indenting a document: the one with more fields was
// probably intended.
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
