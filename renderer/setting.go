package renderer

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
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
	for _, spelling := range r.spellings(key) {
		for _, l := range slices.Backward(r.user.given()) {
			if setting, found := l.find(spelling); found {
				setting.Setter = User
				return setting
			}
		}
		for u := range r.chart.top.units {
			if !spelling.Within(u.Prefix) {
				continue
			}
			defaults := u.defaults
			if stored := r.user.storedDefaults(); u.parent == nil && stored.values != nil {
				defaults = stored
			}
			if setting, found := defaults.find(spelling[len(u.Prefix):]); found {
				setting.Key, setting.Setter = spelling, Subchart
				if u.parent == nil {
					setting.Setter = TopChart
				}
				return setting
			}
		}
	}
	return Setting{Key: key}
}

// spellings returns the keys whose value can arrive at this one: a global of any chart
// above, the key itself, and what import-values takes from a subchart.
func (r *Release) spellings(key Path) []Path {
	var globals, imported []Path
	for u := range r.chart.top.units {
		if key.Within(u.Prefix.Child("global")) {
			for above := u.parent; above != nil; above = above.parent {
				globals = append(globals, above.Prefix.Join(key[len(u.Prefix):]))
			}
		}
		for _, entry := range u.dependency.ImportValues {
			child, parent := "exports."+fieldpath.As[string](entry), ""
			if _, short := entry.(string); !short {
				child, parent = fieldpath.As[string](entry, "child"), fieldpath.As[string](entry, "parent")
			}
			if target := u.parent.Prefix.Join(dotted(parent)); key.Within(target) {
				imported = append(imported, u.Prefix.Join(dotted(child)).Join(key[len(target):]))
			}
		}
	}
	slices.Reverse(globals)
	return slices.Concat(globals, []Path{key}, imported)
}

func dotted(keys string) Path {
	return fieldpath.New(strings.FieldsFunc(keys, func(r rune) bool { return r == '.' })...)
}

func (l parsedLayer) find(key Path) (Setting, bool) {
	value, found := key.Get(l.values)
	if !found || len(key) == 0 {
		return Setting{}, false
	}
	if l.file == nil {
		// --set list[2]=x pads the list with nulls, which set nothing.
		return Setting{Key: key, Flag: l.flag, Revision: l.revision, MadeUp: l.madeUp}, value != nil || !key[len(key)-1].InList
	}
	for _, tree := range slices.Backward(l.trees()) {
		if entry := tree.Find(key); len(entry.Path) == len(key) {
			setting := Setting{Key: key, Name: Place{l.file, tree.offset + entry.Key.Start, tree.offset + entry.Key.End}}
			if entry.Value.End > 0 {
				setting.Value = Place{l.file, tree.offset + entry.Value.Start, tree.offset + entry.Value.End}
			}
			return setting, true
		}
	}
	return Setting{Key: key, Name: l.file.Line(1)}, true
}

// Line returns the line to edit: that of the key or, if it stands for an anchor, the anchor's.
func (s Setting) Line() Place {
	if s.Value.File != nil && s.Value.Start < s.Name.Start {
		return s.Value
	}
	return s.Name
}

// ValuesFile returns a file of the user's or the defaults of a chart by its path, or nil.
func (r *Release) ValuesFile(path string) *File {
	layers := slices.Clone(r.user.given())
	for u := range r.chart.top.units {
		layers = append(layers, u.defaults)
	}
	for _, l := range layers {
		if l.file != nil && l.file.written == nil && l.file.Path == path {
			return l.file
		}
	}
	return nil
}
