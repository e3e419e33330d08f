package validate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/catalog"
)

// An ambiguousItem is a list item that a client-side patch cannot identify, because its key is missing or
// repeated. Such a patch identifies items by a single field, so it treats two ports with the same number as one
// item, whatever their protocols.
type ambiguousItem struct {
	path Path
	key  string
	// repeated is the value of the key field if an earlier item has the same value. It is "" if the
	// item lacks the field.
	repeated string
	null     bool
}

func (m manifest) ambiguousItems(schema *catalog.Schema) (found []ambiguousItem) {
	eachList(m.object, schema, func(at Path, items []any, list *catalog.Schema) {
		if len(list.ListKeys) == 0 {
			return
		}
		key, seen := list.ListKeys[0], map[string]bool{}
		for i, item := range items {
			value := fieldpath.String(fieldpath.As[any](item, key))
			if value == "" || seen[value] {
				found = append(found, ambiguousItem{at.Item(i), key, value, item == nil})
			}
			seen[value] = true
		}
	})
	slices.SortFunc(found, func(a, b ambiguousItem) int { return fieldpath.Compare(a.path, b.path) })
	return found
}

// explainMerge returns the problems behind an error from merging the manifest into the live object.
func (sim *simulation) explainMerge(err error) []Problem {
	if !sim.validator.options.ServerSideApply {
		return sim.explainPatch(err.Error())
	}
	// Leave unknown fields and wrong types to Check, which has the schema of the target version.
	problems := sim.explainApplyError(err.Error(), nil)
	return slices.DeleteFunc(problems, func(p Problem) bool { return p.Rule != UnmergeableList })
}

// patchFailure matches the errors of a strategic merge patch, from Helm or from the server.
var patchFailure = regexp.MustCompile(`does not contain declared merge key|cannot find merge key|` +
	`The order in patch list|list element types are not identical`)

// explainPatch finds the list items that made a client-side patch fail. It does not repeat the error's text, which
// quotes whole lists.
func (sim *simulation) explainPatch(message string) []Problem {
	isCause := func(item ambiguousItem) bool {
		if strings.Contains(message, "The order in patch list") {
			return item.repeated != "" && strings.Contains(message, "map["+item.key+":"+item.repeated+"]")
		}
		return item.repeated == ""
	}
	var problems []Problem
	for i, state := range []map[string]any{sim.object, sim.request.Installed, sim.request.Live} {
		for _, item := range newManifest(state).ambiguousItems(sim.schema) {
			if isCause(item) {
				problems = append(problems, sim.unmergeable(state, item, i > 0))
			}
		}
		if problems != nil {
			return problems
		}
	}
	const reason = "Helm cannot make a patch from the installed manifest to this one"
	return []Problem{sim.problem(UnmergeableList, kindPath, "cannot merge a list", reason)}
}

// unmergeable returns the problem for an ambiguous list item in state. If isInstalled is set, state is the installed
// manifest or the live object. Otherwise it is the new manifest.
func (sim *simulation) unmergeable(state map[string]any, item ambiguousItem, isInstalled bool) Problem {
	fault := "an item without a " + item.key
	if item.repeated != "" {
		shown := newManifest(state).show(item.path.Child(item.key))
		fault = "two items with the " + item.key + " " + cmp.Or(shown, "of this one")
	}
	path, hint := item.path, "remove the item"
	reason := "it has " + fault + ", and Helm's patch identifies items only by that key"
	const bypass = "upgrade with Helm 4 and --server-side=true, or with --force, which replaces every object"
	if list := sim.schema.At(item.path.Parent()); item.repeated != "" && len(list.ListKeys) > 1 {
		hint = "keep one of them; if they differ in " + list.ListKeys[1] + ", " + bypass
	} else if item.repeated != "" {
		hint = "keep one of them"
	}
	if isInstalled {
		reason, hint = "the installed list has "+fault, bypass
		path = sim.counterpart(state, item.path.Parent())
		if list := fieldpath.As[[]any](sim.get(path)); len(list) > 0 {
			path = path.Item(min(item.path[len(item.path)-1].Index, len(list)-1))
		}
	}
	if sim.has(path.Child(item.key)) {
		path = path.Child(item.key)
	}
	return sim.problem(UnmergeableList, path, "cannot merge "+item.path.Field(), reason).withHint(hint)
}
