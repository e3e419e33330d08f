package validate

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
)

// withoutConsequences leaves one error for each mistake. The server goes on to refuse all
// that depends on a bad value: the mounts of a volume with a bad name, say.
func withoutConsequences(s manifest, problems []Problem) []Problem {
	if len(problems) < 2 {
		return problems
	}
	errs := slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool { return p.Warning })
	c := causes{manifest: s, all: errs, Index: fieldpath.NewIndex(errs, func(p Problem) Path { return p.Path })}
	c.badVolume = slices.ContainsFunc(errs, func(p Problem) bool { return p.concerns("volumes", "volumeClaimTemplates") })
	return slices.DeleteFunc(problems, func(p Problem) bool { return c.repeatsItem(p) || !p.Warning && c.explain(p) })
}

// causes are the errors of one object.
type causes struct {
	manifest manifest
	fieldpath.Index[Problem]
	all       []Problem
	badVolume bool
}

// explain reports whether an error follows from another.
func (c causes) explain(p Problem) bool {
	value, present := p.Path.Get(c.manifest.object)
	_, isScalar := fieldpath.Text(value)
	switch {
	case p.Rule == ForbiddenField || p.dependsOn == onType:
		return c.badTypeAbove(p.Path)
	case p.dependsOn == onVolumes:
		return c.badVolume
	case p.Relational:
		labels := fieldpath.New("spec", "template", "metadata", "labels")
		return slices.ContainsFunc(c.all, func(cause Problem) bool {
			return !slices.Equal(cause.Path, p.Path) && (cause.concerns("selector") || cause.Path.Overlaps(labels))
		})
	case !present && p.Path.Field() == "targetPort":
		return len(c.At(p.Path.Parent().Child("port"))) > 0
	case !present && slices.Equal(p.Path, namePath):
		return slices.ContainsFunc(c.all, func(cause Problem) bool { return cause.Path.Field() == "generateName" })
	case !present && p.Rule != UnknownField:
		// Of a missing map and its missing fields, the map says it all.
		return slices.ContainsFunc(c.Above(p.Path), func(cause Problem) bool { return !c.isWritten(cause) || cause.Rule == MissingField })
	case p.Rule == InvalidValue && !isScalar && !p.AtKey:
		return slices.ContainsFunc(c.Under(p.Path), c.isWritten)
	}
	return false
}

// repeatsItem reports whether a problem is with the key of an item that is refused as a
// duplicate already.
func (c causes) repeatsItem(p Problem) bool {
	return (p.Rule == DuplicateEntry || p.Rule == UnmergeableList) && len(p.Path) > 1 && p.Path[len(p.Path)-2].InList &&
		slices.ContainsFunc(c.At(p.Path.Parent()), func(cause Problem) bool { return cause.Rule == DuplicateEntry })
}

func (c causes) isWritten(p Problem) bool {
	_, present := p.Path.Get(c.manifest.object)
	return present
}

// badTypeAbove looks for an invalid type beside the field, or beside one of its parents.
func (c causes) badTypeAbove(path Path) bool {
	for depth := range len(path) + 1 {
		other := path[:depth].Child("type")
		if !slices.Equal(other, path) && slices.ContainsFunc(c.At(other), func(p Problem) bool { return p.Rule == InvalidValue }) {
			return true
		}
	}
	return false
}

// concerns reports whether the problem is at or under one of the keys, or a slip for one.
func (p Problem) concerns(keys ...string) bool {
	return slices.Contains(keys, p.Suggestion) ||
		slices.ContainsFunc(p.Path, func(step fieldpath.Step) bool { return slices.Contains(keys, step.Key) })
}
