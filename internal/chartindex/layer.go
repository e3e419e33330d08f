package chartindex

import (
	"slices"
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
)

// A Layer holds what one file, one flag or one stored revision sets.
type Layer struct {
	Values   map[string]any
	Flag     string
	Revision int
	MadeUp   bool
	Assign   func(into map[string]any) error // carries out a flag
	File     *textfile.File
	Trees    func() []Tree // the documents of the file
}

type Tree struct {
	*yamldoc.Tree
	Offset int
}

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

// IsFrom does not compare pointers, since each merge of the values reads its files anew.
func (l Layer) IsFrom(file *textfile.File) bool {
	return l.File != nil && l.File.Path == file.Path && l.File.Text == file.Text
}

func (l Layer) HasAnchor(key fieldpath.Path) bool {
	return l.File != nil && len(key) > 0 && slices.ContainsFunc(l.Trees(), func(tree Tree) bool {
		entry := tree.Find(key)
		return len(entry.Path) == len(key) && entry.HasAnchor()
	})
}
