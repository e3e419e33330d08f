package pitfall

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/chartindex"
)

// additive matches the names of lists to which each values file usually means to add entries.
var additive = regexp.MustCompile(`(?i)^extra|^additional|(env|envs|envvars|volumes|volumemounts|containers|sidecars)$`)

// checkLists warns about a list that was set as if Helm merged lists the way it merges maps. Replacing a list on
// purpose is common, so each warning needs evidence that the user meant to add to it.
func (r *review) checkLists() {
	for _, key := range keysWhere(r.Given, func(key path, value any) bool {
		return len(fieldpath.As[[]any](value)) > 0 && !isInList(key)
	}) {
		lacksList := func(l chartindex.Layer) bool { return listAt(key, l.Values) == nil }
		setters := slices.DeleteFunc(slices.Clone(r.Layers), lacksList)
		files := slices.DeleteFunc(slices.Clone(setters), func(l chartindex.Layer) bool { return l.File == nil })
		switch {
		case !r.isRead(key):
		case len(files) > 1:
			r.checkLaterFile(key, files[len(files)-2], files[len(files)-1])
		case !slices.ContainsFunc(setters, func(l chartindex.Layer) bool {
			return !strings.HasPrefix(l.Flag, "--set") || l.Flag == "--set-json"
		}):
			r.checkIndexedFlag(key)
		}
	}
}

// checkListsForMaps warns about a list that the user gives where a template ranges over a map and prints its keys.
func (r *review) checkListsForMaps() {
	for _, key := range keysWhere(r.Given, func(key path, value any) bool {
		if len(fieldpath.As[[]any](value)) == 0 {
			return false
		}
		declared, _ := r.declared(key)
		_, isDeclaredAsMap := declared.(map[string]any)
		return !r.hasRole(key, flow.TypeTested) && (declared == nil && r.hasRole(key, flow.RangedByName) ||
			isDeclaredAsMap && slices.ContainsFunc(r.mentionsOf(key), (*flow.Key).Named))
	}) {
		printsName := func(c change) bool { return strings.Contains(fmt.Sprint(c.path, c.after), marker) }
		if slices.ContainsFunc(r.try(key, map[string]any{marker: listAt(key, r.Given)[0]}).changes, printsName) {
			r.warn(warning{
				rule: rule.ListForMap, setting: r.Release.Setting(key), hint: "write it as key: value lines",
				message: key.String() + " is a list where the template expects a map, so it prints 0 as a name",
			})
		}
	}
}

func isInList(key path) bool {
	return slices.ContainsFunc(key, func(step fieldpath.Step) bool { return step.InList })
}

func listAt(key path, values map[string]any) []any { return fieldpath.As[[]any](key.At(values)) }

// isRead reports whether a template names key, or prints one of its ancestors whole.
func (r *review) isRead(key path) bool {
	for depth := range key {
		if slices.ContainsFunc(r.mentionsOf(key[:depth]), (*flow.Key).PrintedWhole) {
			return true
		}
	}
	return len(r.mentionsOf(key)) > 0
}

// checkLaterFile warns if the list in the later file drops needed fields, or all entries, of the earlier one.
func (r *review) checkLaterFile(key path, earlier, later chartindex.Layer) {
	byName := map[string]int{}
	list := listAt(key, r.Given)
	for i, item := range list {
		byName[fieldpath.As[string](item, "name")] = i
	}
	w := warning{rule: rule.ReplacedList, setting: r.Release.Setting(key)}
	w.hint = "Helm does not merge lists; give the whole list in " + later.File.Path
	old, lost := listAt(key, earlier.Values), 0
	for _, item := range old {
		name := fieldpath.As[string](item, "name")
		i, kept := byName[name]
		if name == "" {
			return
		} else if !kept {
			lost++
		} else if missing := r.neededFields(key.Item(i), item, list[i]); missing != nil {
			w.message = fmt.Sprintf("%s replaces the list in %s, so %s loses its %s",
				key, earlier.File.Path, key.Item(i), strings.Join(missing, " and "))
			r.warn(w)
			return
		}
	}
	if lost == len(old) && additive.MatchString(key.Field()) {
		w.message = fmt.Sprintf("%s replaces the list in %s, and has none of its entries", key, earlier.File.Path)
		r.warn(w)
	}
}

// neededFields returns the fields of a list item that before has and after lacks, if a template prints
// them without a test or a default.
func (r *review) neededFields(key path, before, after any) (missing []string) {
	for _, name := range lostFields(before, after) {
		field := key.Child(name)
		isPrinted := slices.ContainsFunc(r.mentionsOf(field), (*flow.Key).PrintedWhole)
		if isPrinted && !r.hasRole(field, flow.Tested|flow.Replaceable) {
			missing = append(missing, name)
		}
	}
	return missing
}

func lostFields(before, after any) (lost []string) {
	for step, value := range fieldpath.Children(before) {
		if _, kept := (path{step}).Get(after); !kept && !step.InList && gotemplate.IsTrue(value) {
			lost = append(lost, step.Key)
		}
	}
	return lost
}

// checkIndexedFlag checks a list that is set only by flags such as --set a[1].b=c.
func (r *review) checkIndexedFlag(key path) {
	list := listAt(key, r.Given)
	declared, _ := r.declared(key)
	defaults := fieldpath.As[[]any](declared)
	w := warning{rule: rule.ReplacedList, setting: r.Release.Setting(key)}
	w.hint = "give the whole list, in a values file or with --set-json"
	for i, item := range list {
		if item == nil {
			w.message = fmt.Sprintf("--set replaces the whole of %s, and leaves %s null", key, key.Item(i))
		} else if i < len(defaults) && fieldpath.As[any](item, "name") == nil && lostFields(item, defaults[i]) == nil {
			// An item with a name or with new fields is a different item, not a change to the default one.
			if lost := lostFields(defaults[i], item); lost != nil {
				w.message = fmt.Sprintf("--set replaces the chart's %s, so %s loses its %s",
					key, key.Item(i), strings.Join(lost, " and "))
			}
		}
		if w.message != "" {
			r.warn(w)
			return
		}
	}
}
