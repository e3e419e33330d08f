package validate

import (
	"reflect"
	"slices"

	"helm-validate/internal/fieldpath"
)

// duplicateObject finds an object that a release has twice. Helm 3 fails half way through,
// and Helm 4 keeps the last without a word. A hook is made anew each time, so it may repeat.
func duplicateObject(b *bundle, m *member) []Problem {
	copies := b.byIdentity[m.id]
	if len(copies) < 2 || m.name == "" || m.hooks != nil {
		return nil
	}
	first := slices.IndexFunc(copies, func(other *member) bool { return other.hooks == nil })
	if copies[first] == m {
		return nil
	}
	p := Problem{Rule: "duplicate-object", Path: namePath, AtKey: true, Hint: "give one of them another name, or render only one"}
	if p.Warning = reflect.DeepEqual(content(m), content(copies[first])); p.Warning {
		p.Message = m.String() + " is in the release twice"
	} else {
		p.Message = m.String() + " is in the release twice, and the copies differ"
	}
	return []Problem{p}
}

// content leaves out what differs only by where a copy was written.
func content(m *member) any {
	annotations := fieldpath.New("metadata", "annotations")
	object := annotations.Child("postrenderer.helm.sh/postrender-filename").Without(m.object)
	if left, _ := annotations.Get(object); isEmpty(left) {
		object = annotations.Without(object)
	}
	return fieldpath.New("metadata", "namespace").Without(object)
}
