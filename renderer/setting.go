package renderer

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/chartindex"
)

// A Setting is where a key of the values gets the value in force.
type Setting struct {
	// Key is spelt as a values file for the top chart would have it.
	Key Path
	// Flag is such as --set. It is empty for a file.
	Flag string
	// Revision is that of the release from which an upgrade reuses the value, or 0.
	Revision int
	// MadeUp is set for a value of [Values.With].
	MadeUp bool
	// Name and Value are the key and its scalar in the file. Name has no file for a flag
	// and for a key that nothing sets, and Value has none unless there is a scalar.
	Name, Value Place
	Setter      Setter
}

// A Setter is who gave a key its value.
type Setter int

// The later a setter, the nearer it is to the user.
const (
	Nobody Setter = iota
	Subchart
	TopChart
	User
)

// Setting looks through the flags, the values files and the defaults of each chart, in
// the order in which they prevail.
func (r *Release) Setting(key Path) Setting {
	for _, spelling := range r.sourceKeys(key) {
		for _, l := range slices.Backward(r.UserValues.layers()) {
			if setting, found := settingIn(l, spelling); found {
				setting.Setter = User
				return setting
			}
		}
		for u := range r.Index.Top.All {
			if !spelling.Within(u.Prefix) {
				continue
			}
			defaults := u.Defaults
			if stored := r.UserValues.storedDefaults(); u.Parent == nil && stored.Values != nil {
				defaults = stored
			}
			if setting, found := settingIn(defaults, spelling[len(u.Prefix):]); found {
				setting.Key, setting.Setter = spelling, Subchart
				if u.Parent == nil {
					setting.Setter = TopChart
				}
				return setting
			}
		}
	}
	return Setting{Key: key}
}

// sourceKeys returns the keys whose value can arrive at this one: a global of any chart
// above, the key itself, and what import-values takes from a subchart.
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
		return Setting{Key: key, Flag: l.Flag, Revision: l.Revision, MadeUp: l.MadeUp}, value != nil || !key[len(key)-1].InList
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

// Line returns the line to edit: that of the key or, if it stands for an anchor, the anchor's.
func (s Setting) Line() Place {
	if s.Value.File != nil && s.Value.Start < s.Name.Start {
		return s.Value
	}
	return s.Name
}
