package renderer

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/chartindex"
)

// A Setting is the file or flag that gives a key its effective value.
type Setting struct {
	// Key is the full path, as it would be written in a values file for the top chart.
	Key Path
	// Flag is the name of the flag, such as --set. It is empty for a file.
	Flag string
	// Revision is the number of the installed revision if an upgrade reuses the value from it, and otherwise 0.
	Revision int
	// MadeUp is set if the program added the value with [Values.With], and the user did not give it.
	MadeUp bool
	// Name and Value locate the key and its scalar value in the file. Name has no File if a flag sets the
	// key, or if nothing does. Value has no File unless the value is a scalar.
	Name, Value Place
	Setter      Setter
}

// A Setter says who gave a key its value: the values.yaml of a subchart or of the top chart, or the user.
type Setter int

// The setters, from the lowest precedence to the highest.
const (
	Nobody Setter = iota
	Subchart
	TopChart
	User
)

// Setting returns where a key gets its value. It searches the flags, the values files and the defaults of
// each chart, in order of precedence.
func (r *Release) Setting(key Path) Setting {
	for _, source := range r.sourceKeys(key) {
		for _, l := range slices.Backward(r.UserValues.Layers) {
			if setting, found := settingIn(l, source); found {
				setting.Setter = User
				return setting
			}
		}
		for u := range r.Index.Top.All {
			if !source.Within(u.Prefix) {
				continue
			}
			defaults := u.Defaults
			if stored := r.UserValues.Defaults; u.Parent == nil && stored.Values != nil {
				defaults = stored
			}
			if setting, found := settingIn(defaults, source[len(u.Prefix):]); found {
				setting.Key, setting.Setter = source, Subchart
				if u.Parent == nil {
					setting.Setter = TopChart
				}
				return setting
			}
		}
	}
	return Setting{Key: key}
}

// sourceKeys returns the keys that can supply the value of a key: the same global in a parent chart, the key
// itself, and keys that import-values copies from a subchart.
func (r *Release) sourceKeys(key Path) []Path {
	var globals, imported []Path
	for u := range r.Index.Top.All {
		if key.Within(u.Prefix.Child("global")) {
			for above := u.Parent; above != nil; above = above.Parent {
				globals = append(globals, above.Prefix.Join(key[len(u.Prefix):]))
			}
		}
		for _, entry := range u.Dependency.ImportValues {
			child, parent := "exports."+fieldpath.As[string](entry), ""
			if _, short := entry.(string); !short {
				child, parent = fieldpath.As[string](entry, "child"), fieldpath.As[string](entry, "parent")
			}
			if target := u.Parent.Prefix.Join(chartindex.Dotted(parent)); key.Within(target) {
				imported = append(imported, u.Prefix.Join(chartindex.Dotted(child)).Join(key[len(target):]))
			}
		}
	}
	slices.Reverse(globals)
	return slices.Concat(globals, []Path{key}, imported)
}

func settingIn(l chartindex.Layer, key Path) (Setting, bool) {
	value, found := key.Get(l.Values)
	if !found || len(key) == 0 {
		return Setting{}, false
	}
	if l.File == nil {
		// --set list[2]=x pads the list with nulls, which set nothing.
		setting := Setting{Key: key, Flag: l.Flag, Revision: l.Revision, MadeUp: l.MadeUp}
		return setting, value != nil || !key[len(key)-1].InList
	}
	for _, tree := range slices.Backward(l.Trees()) {
		if entry := tree.Find(key); len(entry.Path) == len(key) {
			setting := Setting{Key: key, Name: l.File.Range(tree.Offset+entry.Key.Start, tree.Offset+entry.Key.End)}
			if entry.Value.End > 0 {
				setting.Value = l.File.Range(tree.Offset+entry.Value.Start, tree.Offset+entry.Value.End)
			}
			return setting, true
		}
	}
	return Setting{Key: key, Name: l.File.Line(1)}, true
}

// Line returns the place to edit. That is the key or, if its value is a YAML alias, the anchored value.
func (s Setting) Line() Place {
	if s.Value.File != nil && s.Value.Start < s.Name.Start {
		return s.Value
	}
	return s.Name
}
