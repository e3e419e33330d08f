package validate

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/fieldpath"
)

// withoutConsequences leaves one error for each mistake. The server goes on to refuse all
// that depends on a bad value: the mounts of a volume with a bad name, say.
func withoutConsequences(s subject, problems []Problem) []Problem {
	var errs, kept []Problem
	for _, p := range problems {
		if !p.Warning {
			errs = append(errs, p)
		}
	}
	for _, p := range problems {
		follows := s.causeOf(p)
		if p.Warning || follows == nil || !slices.ContainsFunc(errs, func(cause Problem) bool {
			return !slices.Equal(cause.Path, p.Path) && follows(cause)
		}) {
			kept = append(kept, p)
		}
	}
	return kept
}

// causeOf returns the test for an error that would explain this one, or nil if none can.
func (s subject) causeOf(p Problem) func(cause Problem) bool {
	value, present := p.Path.Get(s.object)
	_, isScalar := fieldpath.Text(value)
	switch {
	case p.Rule == ForbiddenField || dependsOnType.MatchString(p.Message):
		return func(cause Problem) bool {
			return cause.Rule == InvalidValue && cause.Path.Field() == "type" && p.Path.Within(cause.Path.Parent())
		}
	case strings.HasSuffix(p.Message, noSuchVolume):
		return func(cause Problem) bool {
			return passesThrough(cause.Path.Child(cause.Suggestion), "volumes", "volumeClaimTemplates")
		}
	case strings.Contains(p.Message, selectorMismatch):
		return func(cause Problem) bool {
			return passesThrough(cause.Path.Child(cause.Suggestion), "selector") ||
				cause.Path.Overlaps(fieldpath.New("spec", "template", "metadata", "labels"))
		}
	case !present && p.Path.Field() == "targetPort":
		return func(cause Problem) bool { return slices.Equal(cause.Path, p.Path.Parent().Child("port")) }
	case !present && slices.Equal(p.Path, namePath):
		return func(cause Problem) bool { return cause.Path.Field() == "generateName" }
	case !present && p.Rule != UnknownField:
		return func(cause Problem) bool {
			_, causePresent := cause.Path.Get(s.object)
			// Of a missing map and its missing fields, the map says it all.
			return p.Path.Within(cause.Path) && (!causePresent || cause.Rule == MissingField)
		}
	case p.Rule == InvalidValue && !isScalar && !p.AtKey:
		return func(cause Problem) bool {
			_, causePresent := cause.Path.Get(s.object)
			return cause.Path.Within(p.Path) && causePresent
		}
	}
	return nil
}

// dependsOnType matches the rules that a neighbouring type field decides on.
var dependsOnType = regexp.MustCompile(`may only be set|may only be used|must be of type`)

func passesThrough(path Path, keys ...string) bool {
	return slices.ContainsFunc(path, func(step fieldpath.Step) bool { return slices.Contains(keys, step.Key) })
}
