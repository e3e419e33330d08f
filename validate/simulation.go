package validate

import (
	"reflect"
	"regexp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/helmpatch"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// A simulation plays a request through: it makes the live object, merges the manifest into
// it as Helm and the server would, and has the server's code judge the result.
type simulation struct {
	manifest
	validator *Validator
	request   Request
	kind      *apiserver.Kind
	schema    *catalog.Schema // nil for a custom resource
	minor     int
	draft     *draft

	// live and merged are the object before and after the request, normalized. Each is nil
	// if there is no such object, or if it could not be worked out.
	live, merged map[string]any
	// invalid is what a plain create of the manifest is refused for.
	invalid field.ErrorList
	// unmerged says why the manifest cannot be merged.
	unmerged []Problem
	refusals []refusal
}

// A refusal is one of the server's errors, with the problems that stand for it.
type refusal struct {
	err      *field.Error
	problems []Problem
	// onCreate is set if a plain create of the manifest has the same error.
	onCreate bool
}

func (v *Validator) simulate(r Request) *simulation {
	s := newManifest(r.Object)
	sim := &simulation{manifest: s, validator: v, request: r, kind: v.endpoint(s), schema: s.api.Schema(v.minor), minor: catalog.Nearest(v.minor)}
	sim.draft = sim.decode(r.Object)
	if sim.kind == nil || sim.schema == nil && v.crds[s.groupKind()] == nil {
		return sim
	}
	sim.invalid = sim.kind.Create(sim.minor, sim.draft.object).Errors
	live := sim.liveObject()
	if live == nil && !r.creates() {
		return sim
	}
	merged, sent, err := sim.merge(live)
	if err != nil {
		sim.unmerged = sim.explainMerge(err)
		return sim
	}
	if live != nil {
		if sim.live = sim.kind.Normalize(sim.minor, live); sim.live == nil {
			return sim
		}
	}
	if v.options.ServerSideApply {
		sim.kind = sim.kind.Applied()
	}
	if sim.merged = sim.kind.Normalize(sim.minor, merged); sim.merged != nil && sent {
		sim.judge()
	}
	return sim
}

// decode mends what Check reports as undecodable, so that the rest can be judged.
func (sim *simulation) decode(object map[string]any) *draft {
	if sim.schema == nil {
		return sim.validator.decodeMetadata(newManifest(object))
	}
	return sim.validator.decode(newManifest(object), sim.schema, nil)
}

// original is the manifest that Helm compares the new one with.
func (sim *simulation) original() map[string]any {
	if sim.request.Installed == nil {
		return sim.labelled(sim.draft.object)
	}
	return sim.decode(apiVersionPath.With(sim.request.Installed, sim.api.Version).(map[string]any)).object
}

// labelled adds Helm's mark of ownership. As Helm does not add it to the installed manifest,
// the patch of a custom resource is never empty.
func (sim *simulation) labelled(object map[string]any) map[string]any {
	if sim.request.Hook {
		return object
	}
	return fieldpath.New("metadata", "labels", "app.kubernetes.io/managed-by").With(object, "Helm").(map[string]any)
}

// liveObject returns the object that the request meets, or nil.
func (sim *simulation) liveObject() map[string]any {
	live := sim.request.Live
	switch {
	case sim.request.creates():
		return nil
	case live == nil:
		live = sim.kind.Store(sim.minor, sim.labelled(sim.original()))
	default:
		live = apiVersionPath.With(live, sim.api.Version).(map[string]any)
	}
	if live == nil || !sim.validator.options.ServerSideApply {
		return live
	}
	owners, _ := managedFieldsPath.Get(live)
	if owners == nil && sim.request.Installed != nil {
		applied, err := sim.kind.Apply(nil, sim.labelled(sim.original()))
		if err != nil {
			return nil // no apply has installed this, so what Helm owns is not known
		}
		owners, _ = managedFieldsPath.Get(applied)
	}
	// An apply refuses a live object with fields that its schema does not have.
	if live = sim.kind.Normalize(sim.minor, live); live == nil || owners == nil {
		return live
	}
	return managedFieldsPath.With(live, owners).(map[string]any)
}

// merge returns what the request makes of the live object, and whether Helm sends it at all.
func (sim *simulation) merge(live map[string]any) (merged map[string]any, sent bool, err error) {
	next := sim.labelled(sim.draft.object)
	if sim.validator.options.ServerSideApply {
		merged, err = sim.kind.Apply(live, next)
		return merged, true, err
	} else if live == nil {
		return next, true, nil
	}
	patch, err := helmpatch.ClientSide(sim.original(), next, live, false)
	if err != nil || patch.Empty() {
		return live, false, err
	}
	merged, err = sim.kind.Patch(live, patch)
	return merged, true, err
}

// judge sorts the server's errors by what is at fault: the manifest, its combination with
// what the live object keeps, or the change.
func (sim *simulation) judge() {
	inMerged := sync.OnceValue(func() field.ErrorList { return sim.kind.Create(sim.minor, sim.merged).Errors })
	for _, err := range sim.errorsOf(sim.merged) {
		r := refusal{err: err}
		written := slices.IndexFunc(sim.invalid, func(other *field.Error) bool { return other.Field == err.Field && sameError(err, other) })
		if written < 0 {
			written = slices.IndexFunc(sim.invalid, func(other *field.Error) bool { return sameError(err, other) })
		}
		isState := written >= 0 || slices.ContainsFunc(inMerged(), func(other *field.Error) bool { return sameError(err, other) })
		switch {
		case isState && sim.validator.laterTightening(sim.manifest, err) >= 0:
			continue
		case written >= 0:
			r.onCreate, r.problems = true, sim.explainErrors(sim.invalid[written])
		case err.Field == uidPath.String() || err.Field == resourceVersionPath.String():
			r.problems = []Problem{sim.exported(sim.resolve(err.Field, nil))}
		case isState:
			r.problems = sim.explainMerged(err)
		default:
			r.problems = sim.explainChange(err)
		}
		sim.refusals = append(sim.refusals, r)
	}
}

// errorsOf returns what the server says if the request results in the given object.
func (sim *simulation) errorsOf(result map[string]any) field.ErrorList {
	if sim.live == nil {
		return sim.kind.Create(sim.minor, result).Errors
	}
	return sim.kind.Update(sim.minor, sim.live, result).Errors
}

func (sim *simulation) explainErrors(errs ...*field.Error) []Problem {
	return sim.explain(apiserver.Verdict{Errors: errs}, sim.schema)
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// sameError overlooks indexes, since a merge may move the items of a list.
func sameError(a, b *field.Error) bool {
	text := func(err *field.Error) string {
		text, _ := fieldpath.Text(badValue(err))
		return text
	}
	return a.Type == b.Type && a.Detail == b.Detail && (a.Field == b.Field ||
		listIndex.ReplaceAllString(a.Field, "") == listIndex.ReplaceAllString(b.Field, "") && text(a) == text(b))
}

// revise turns the problems of creating the manifest into those of the request.
func (sim *simulation) revise(problems []Problem) []Problem {
	if sim.merged == nil {
		return append(problems, sim.draft.independent(sim.unmerged)...)
	}
	var refused []Problem
	for _, r := range sim.refusals {
		refused = append(refused, r.problems...)
	}
	onCreate := sim.explainErrors(sim.invalid...)
	for i, p := range problems {
		same := func(other Problem) bool { return other.Rule == p.Rule && slices.Equal(other.Path, p.Path) }
		// No object can have an invalid name, unless the cluster shows one.
		impossible := sim.request.Live == nil && slices.Equal(p.Path, namePath)
		if sim.live != nil && !p.Warning && !impossible && slices.ContainsFunc(onCreate, same) &&
			!slices.ContainsFunc(refused, same) && !slices.ContainsFunc(sim.draft.problems, same) {
			problems[i].Warning, problems[i].Message = true, p.Message+sim.whySpared(p.Path)
		}
	}
	return withoutConsequences(sim.manifest, tidy(append(problems, sim.draft.independent(refused)...)))
}

func (sim *simulation) whySpared(path Path) string {
	before := sim.request.Installed
	if before == nil {
		before = sim.request.Live
	}
	now, _ := path.Get(sim.object)
	if was, _ := path.Get(before); reflect.DeepEqual(was, now) {
		return alreadyThere
	}
	return " (this upgrade gets by with it, and an install would not)"
}

// counterpart returns the path in the manifest for one in another state of the object, whose
// lists may have other items, or another order. It ends at a list that lacks the item.
func (sim *simulation) counterpart(other map[string]any, path Path) Path {
	if sim.api.Kind == "Secret" && len(path) == 2 && path[0].Key == "data" && fieldpath.As[any](sim.object, "stringData", path.Field()) != nil {
		return fieldpath.New("stringData", path.Field())
	}
	var written Path
	for depth, step := range path {
		if step.InList {
			item, _ := path[:depth+1].Get(other)
			list, _ := written.Get(sim.object)
			keys := []string{"name"}
			if here := sim.schema.At(written); here != nil {
				keys = here.ListKeys
			}
			if step.Index = findItem(fieldpath.As[[]any](list), item, keys, step.Index); step.Index < 0 {
				return written
			}
		}
		written = written.Join(Path{step})
	}
	return written
}

// findItem returns the index of the item with the keys of another, or -1. It prefers the
// index that the other has. A key that is left out may have any default.
func findItem(items []any, other any, keys []string, index int) int {
	matches := func(item any) bool {
		return !slices.ContainsFunc(keys, func(key string) bool {
			value := fieldpath.As[any](item, key)
			return value != nil && !reflect.DeepEqual(value, fieldpath.As[any](other, key))
		})
	}
	if index < len(items) && matches(items[index]) {
		return index
	}
	return slices.IndexFunc(items, matches)
}
