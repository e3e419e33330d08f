package validate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/catalog"
)

// An oddItem is an item of a list that a client-side patch cannot identify. Such a patch
// goes by one key alone: it takes two ports of one number for the same, whatever the protocol.
type oddItem struct {
	path Path
	key  string
	// repeated is the value of the key if an earlier item has it too, or "" if there is none.
	repeated string
	null     bool
}

func (s manifest) oddItems(schema *catalog.Schema) (odd []oddItem) {
	eachList(s.object, schema, func(at Path, items []any, list *catalog.Schema) {
		if len(list.ListKeys) == 0 {
			return
		}
		key, seen := list.ListKeys[0], map[string]bool{}
		for i, item := range items {
			value, _ := fieldpath.Text(fieldpath.As[any](item, key))
			if value == "" || seen[value] {
				odd = append(odd, oddItem{at.Item(i), key, value, item == nil})
			}
			seen[value] = true
		}
	})
	slices.SortFunc(odd, func(a, b oddItem) int { return fieldpath.Compare(a.path, b.path) })
	return odd
}

// explainMerge speaks of a merge that failed in the simulation.
func (sim *simulation) explainMerge(err error) []Problem {
	if !sim.validator.options.ServerSideApply {
		return sim.explainPatch(err.Error())
	}
	// Fields and types are for Check to judge, which has the schema of the target version.
	return slices.DeleteFunc(sim.explainTyped(err.Error(), nil), func(p Problem) bool { return p.Rule != UnmergeableList })
}

// patchFailure matches the words of the strategic merge, in Helm or in the server.
var patchFailure = regexp.MustCompile(`does not contain declared merge key|cannot find merge key|The order in patch list|list element types are not identical`)

// explainPatch finds the items over which a client-side patch failed. The words of the
// failure are not passed on, as they quote whole lists.
func (sim *simulation) explainPatch(words string) []Problem {
	isCause := func(odd oddItem) bool {
		if strings.Contains(words, "The order in patch list") {
			return odd.repeated != "" && strings.Contains(words, "map["+odd.key+":"+odd.repeated+"]")
		}
		return odd.repeated == ""
	}
	var problems []Problem
	for i, state := range []map[string]any{sim.object, sim.request.Installed, sim.request.Live} {
		for _, odd := range newManifest(state).oddItems(sim.schema) {
			if isCause(odd) {
				problems = append(problems, sim.unmergeable(state, odd, i > 0))
			}
		}
		if problems != nil {
			return problems
		}
	}
	return []Problem{sim.problem(UnmergeableList, kindPath, "cannot merge a list", "Helm cannot make a patch from the installed manifest to this one")}
}

func (sim *simulation) unmergeable(state map[string]any, odd oddItem, isInstalled bool) Problem {
	fault := "an item without a " + odd.key
	if odd.repeated != "" {
		fault = "two items with the " + odd.key + " " + cmp.Or(newManifest(state).show(odd.path.Child(odd.key)), "of this one")
	}
	path, reason, hint := odd.path, "it has "+fault+", and Helm's patch tells items apart by that alone", "remove the item"
	const bypass = "upgrade with Helm 4 and --server-side=true, or with --force, which replaces every object"
	if list := sim.schema.At(odd.path.Parent()); odd.repeated != "" && len(list.ListKeys) > 1 {
		hint = "keep one of them; if they differ in " + list.ListKeys[1] + ", " + bypass
	} else if odd.repeated != "" {
		hint = "keep one of them"
	}
	if isInstalled {
		reason, hint = "the installed one has "+fault, bypass
		path = sim.counterpart(state, odd.path.Parent())
		if list, _ := path.Get(sim.object); len(fieldpath.As[[]any](list)) > 0 {
			path = path.Item(min(odd.path[len(odd.path)-1].Index, len(fieldpath.As[[]any](list))-1))
		}
	}
	if _, hasKey := path.Child(odd.key).Get(sim.object); hasKey {
		path = path.Child(odd.key)
	}
	return sim.problem(UnmergeableList, path, "cannot merge "+odd.path.Field(), reason).hinting(hint)
}
