package pitfall

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/chartindex"
)

// additive matches the lists to which each file is apt to bring entries of its own.
var additive = regexp.MustCompile(`(?i)^extra|^additional|(env|envs|envvars|volumes|volumemounts|containers|sidecars)$`)

// checkLists finds a list that was given as if Helm merged lists, as it does maps. To replace
// a list is common, so it takes a sign that more was meant.
func (r *review) checkLists() {
	for _, key := range keysWhere(r.Given, func(key path, value any) bool {
		return len(fieldpath.As[[]any](value)) > 0 && !slices.ContainsFunc(key, func(step fieldpath.Step) bool { return step.InList })
	}) {
		var setters []chartindex.Layer
		for _, l := range r.Layers {
			if listAt(key, l.Values) != nil {
				setters = append(setters, l)
			}
		}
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

func listAt(key path, values map[string]any) []any {
	value, _ := key.Get(values)
	return fieldpath.As[[]any](value)
}

// isRead reports whether templates name a key, or pass on one above it as a whole.
func (r *review) isRead(key path) bool {
	for depth := range key {
		if slices.ContainsFunc(r.mentionsOf(key[:depth]), (*flow.Key).PrintedWhole) {
			return true
		}
	}
	return len(r.mentionsOf(key)) > 0
}

func (r *review) checkLaterFile(key path, earlier, later chartindex.Layer) {
	byName := map[string]int{}
	list := listAt(key, r.Given)
	for i, item := range list {
		byName[fieldpath.As[string](item, "name")] = i
	}
	w := warning{rule: rule.ReplacedList, setting: r.Release.Setting(key), hint: "Helm does not merge lists; give the whole list in " + later.File.Path}
	old, lost := listAt(key, earlier.Values), 0
	for _, item := range old {
		name := fieldpath.As[string](item, "name")
		i, kept := byName[name]
		if name == "" {
			return
		} else if !kept {
			lost++
		} else if missing := r.neededFields(key.Item(i), item, list[i]); missing != nil {
			w.message = fmt.Sprintf("%s replaces the list in %s, so %s loses its %s", key, earlier.File.Path, key.Item(i), strings.Join(missing, " and "))
			r.warn(w)
			return
		}
	}
	if lost == len(old) && additive.MatchString(key.Field()) {
		w.message = fmt.Sprintf("%s replaces the list in %s, and has none of its entries", key, earlier.File.Path)
		r.warn(w)
	}
}

// neededFields returns those that an item has lost, and that a template prints with no test or default.
func (r *review) neededFields(key path, before, after any) (missing []string) {
	for _, name := range lostFields(before, after) {
		if field := key.Child(name); slices.ContainsFunc(r.mentionsOf(field), (*flow.Key).PrintedWhole) && !r.hasRole(field, flow.Tested|flow.Replaceable) {
			missing = append(missing, name)
		}
	}
	return missing
}

func lostFields(before, after any) (lost []string) {
	for step, value := range fieldpath.Children(before) {
		if _, kept := (path{step}).Get(after); !kept && !step.InList && isSet(value) {
			lost = append(lost, step.Key)
		}
	}
	return lost
}

// checkIndexedFlag looks at a list that only flags such as --set a[1].b=c have made.
func (r *review) checkIndexedFlag(key path) {
	list := listAt(key, r.Given)
	declared, _ := r.declared(key)
	defaults := fieldpath.As[[]any](declared)
	w := warning{rule: rule.ReplacedList, setting: r.Release.Setting(key), hint: "give the whole list, in a values file or with --set-json"}
	for i, item := range list {
		if item == nil {
			w.message = fmt.Sprintf("--set makes %s anew, and leaves %s null", key, key.Item(i))
		} else if i < len(defaults) && fieldpath.As[any](item, "name") == nil && lostFields(item, defaults[i]) == nil {
			// An item with a name or with fields of its own is another item, not a change to this one.
			if lost := lostFields(defaults[i], item); lost != nil {
				w.message = fmt.Sprintf("--set replaces the chart's %s, so %s loses its %s", key, key.Item(i), strings.Join(lost, " and "))
			}
		}
		if w.message != "" {
			r.warn(w)
			return
		}
	}
}
