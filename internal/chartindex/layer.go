package chartindex

import (
	"slices"
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
)

// A Layer holds the values that one file, one flag or one stored revision sets.
type Layer struct {
	Values map[string]any
	// Flag is the name of a flag, such as --set. Assign applies that flag to the values of the earlier layers.
	Flag   string
	Assign func(into map[string]any) error
	// Revision is the number of the installed revision that the values are reused from, or 0.
	Revision int
	// MadeUp is set if the program added the values to see what they would render, and the user did not give them.
	MadeUp bool
	// File is the values file, if any. Trees parses that file's documents on first use.
	File  *textfile.File
	Trees func() []Tree
}

// A Tree is a parsed document of a values file, with its offset in the file.
type Tree struct {
	*yamldoc.Tree
	Offset int
}

// FileLayer returns the layer for a values file and its decoded content.
func FileLayer(file *textfile.File, values map[string]any) Layer {
	return Layer{Values: values, File: file, Trees: sync.OnceValue(func() (trees []Tree) {
		for _, part := range textfile.Split(file.Text) {
			if tree, err := yamldoc.Parse(part.Text); err == nil {
				trees = append(trees, Tree{tree, part.Offset})
			}
		}
		return trees
	})}
}

// IsFrom reports whether the layer was read from a file. It compares the path and text, because each merge of
// the values creates new File objects.
func (l Layer) IsFrom(file *textfile.File) bool {
	return l.File != nil && l.File.Path == file.Path && l.File.Text == file.Text
}

// HasEntry reports whether the file of the layer has an entry for a key that passes a test.
func (l Layer) HasEntry(key fieldpath.Path, passes func(yamldoc.Entry) bool) bool {
	return l.File != nil && len(key) > 0 && slices.ContainsFunc(l.Trees(), func(tree Tree) bool {
		entry := tree.Find(key)
		return len(entry.Path) == len(key) && passes(entry)
	})
}
