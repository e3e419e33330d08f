package validate

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// endpoint returns the server's code for a kind, or nil.
func (v *Validator) endpoint(s manifest) *apiserver.Kind {
	if crd := v.crds[s.groupKind()]; crd != nil {
		if version, served := crd.served[s.api.Version]; served {
			if kind, err := version.compile(); err == nil {
				return &kind.Kind
			}
		}
	}
	return apiserver.Builtin(s.api.Version, s.api.Kind)
}

// CheckExisting is Check for an object that may exist already, just as it is. The server
// spares such an object some rules, whose errors are then warnings.
func (v *Validator) CheckExisting(object map[string]any) ([]Problem, error) {
	problems, err := v.Check(object)
	s := newManifest(object)
	kind := v.endpoint(s)
	if kind == nil || !slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning }) {
		return problems, err
	}
	minor, schema := catalog.Nearest(v.minor), s.api.Schema(v.minor)
	refused, stillRefused := s.explain(kind.Create(minor, object), schema), s.explain(kind.Keep(minor, object), schema)
	for i, p := range problems {
		same := func(other Problem) bool { return slices.Equal(other.Path, p.Path) }
		if !p.Warning && !slices.Equal(p.Path, namePath) && slices.ContainsFunc(refused, same) && !slices.ContainsFunc(stillRefused, same) {
			problems[i].Warning = true
			problems[i].Message += " (the server allows this only in an object that already has it)"
		}
	}
	return problems, err
}

// CheckUpgrade returns what the server refuses only as a change to the installed
// manifest: immutable fields, and the transition rules of CRDs.
func (v *Validator) CheckUpgrade(installed, next map[string]any) []Problem {
	s, old := newManifest(next), newManifest(installed)
	kind, minor := v.endpoint(s), catalog.Nearest(v.minor)
	if kind == nil || reflect.DeepEqual(installed, next) {
		return nil
	}
	old.object = apiVersionPath.With(installed, s.api.Version).(map[string]any)
	invalid := kind.Create(minor, next).Errors
	refusals := func(object map[string]any) field.ErrorList {
		return slices.DeleteFunc(kind.Update(minor, old.object, object).Errors, func(err *field.Error) bool {
			return slices.ContainsFunc(invalid, func(other *field.Error) bool { return other.Field == err.Field && other.Detail == err.Detail })
		})
	}
	var problems []Problem
	all := refusals(next)
	if len(all) == 0 {
		return nil
	}
	changed := changes(nil, old.object, next)
	for _, err := range all {
		blamed, found := s.resolve(s.rename(err.Field), s.api.Schema(v.minor)), len(problems)
		// The server often blames a whole spec. The field at fault is one that is refused alone.
		isSame := func(alone *field.Error) bool { return alone.Field == err.Field }
		for _, path := range changed {
			if path.Overlaps(blamed) && slices.ContainsFunc(refusals(takeOver(old.object, next, path)), isSame) {
				problems = append(problems, s.immutable(path, old, err))
			}
		}
		if len(problems) == found {
			problems = append(problems, s.immutable(blamed, old, err))
		}
	}
	return tidy(problems)
}

// changes lists the fields in which two values differ.
func changes(at Path, before, after any) (paths []Path) {
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	oldList, newList := fieldpath.As[[]any](before), fieldpath.As[[]any](after)
	switch {
	case reflect.DeepEqual(before, after):
	case wasMap && isMap:
		for step, value := range fieldpath.Children(newMap) {
			paths = append(paths, changes(at.Child(step.Key), oldMap[step.Key], value)...)
		}
		for step := range fieldpath.Children(oldMap) {
			if _, kept := newMap[step.Key]; !kept {
				paths = append(paths, at.Child(step.Key))
			}
		}
	case len(newList) > 0 && len(oldList) == len(newList):
		for i := range newList {
			paths = append(paths, changes(at.Item(i), oldList[i], newList[i])...)
		}
	default:
		return []Path{at}
	}
	return paths
}

func takeOver(object, from map[string]any, path Path) map[string]any {
	if value, present := path.Get(from); present {
		return path.With(object, value).(map[string]any)
	}
	return path.Without(object).(map[string]any)
}

func (s manifest) immutable(path Path, old manifest, err *field.Error) Problem {
	state := func(of manifest) string {
		if _, present := path.Get(of.object); !present {
			return "unset"
		}
		return cmp.Or(of.show(path), of.describe(path))
	}
	reason := fmt.Sprintf("it was %s and is now %s", state(old), state(s))
	if state(old) == state(s) {
		reason = "it differs from the installed one"
	}
	if detail := plainReason(err); detail != "" && len(detail) <= 2*longestShown {
		reason += "; " + detail
	}
	return s.problem(ImmutableField, path, "cannot change "+path.String(), reason).
		hinting("keep the installed value, or delete the object before the upgrade")
}
