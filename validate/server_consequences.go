package validate

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
)

// withoutConsequences removes the errors that only follow from another error. For example, if a volume has an
// invalid name, the server also rejects every mount of that volume.
func withoutConsequences(m manifest, problems []Problem) []Problem {
	if len(problems) < 2 {
		return problems
	}
	errs := slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool { return p.Warning })
	c := causes{manifest: m, all: errs, Index: fieldpath.NewIndex(errs, func(p Problem) Path { return p.Path })}
	concernsVolume := func(p Problem) bool { return p.concerns("volumes", "volumeClaimTemplates") }
	c.badVolume = slices.ContainsFunc(errs, concernsVolume)
	return slices.DeleteFunc(problems, func(p Problem) bool { return c.repeatsItem(p) || !p.Warning && c.explain(p) })
}

// causes holds the errors of one object, indexed by path. Any of them may be the cause of another error.
type causes struct {
	manifest manifest
	fieldpath.Index[Problem]
	all       []Problem
	badVolume bool
}

// explain reports whether one of the causes explains the error p.
func (c causes) explain(p Problem) bool {
	value, present := p.Path.Get(c.manifest.object)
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
		// If a map is missing, do not also report its missing fields.
		isMissing := func(cause Problem) bool { return !c.isWritten(cause) || cause.Rule == MissingField }
		return slices.ContainsFunc(c.Above(p.Path), isMissing)
	case p.Rule == InvalidValue && !fieldpath.IsScalar(value) && !p.AtKey:
		return slices.ContainsFunc(c.Under(p.Path), c.isWritten)
	}
	return false
}

// repeatsItem reports whether p concerns the key of a list item that is already reported as a duplicate.
func (c causes) repeatsItem(p Problem) bool {
	return (p.Rule == DuplicateEntry || p.Rule == UnmergeableList) && len(p.Path) > 1 && p.Path[len(p.Path)-2].InList &&
		slices.ContainsFunc(c.At(p.Path.Parent()), hasRule(DuplicateEntry))
}

func (c causes) isWritten(p Problem) bool { return c.manifest.has(p.Path) }

// badTypeAbove reports whether there is an invalid field named "type" next to the field or to one of its parents.
func (c causes) badTypeAbove(path Path) bool {
	for depth := range len(path) + 1 {
		other := path[:depth].Child("type")
		if !slices.Equal(other, path) && slices.ContainsFunc(c.At(other), hasRule(InvalidValue)) {
			return true
		}
	}
	return false
}

// concerns reports whether the problem is at or under a field with one of the given names, or suggests one of
// those names as its fix.
func (p Problem) concerns(keys ...string) bool {
	return slices.Contains(keys, p.Suggestion) ||
		slices.ContainsFunc(p.Path, func(step fieldpath.Step) bool { return slices.Contains(keys, step.Key) })
}
