package deploy

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// CompareAsGlob orders paths as the doublestar library finds them: by name, with the files of a folder before
// those of its subfolders.
func CompareAsGlob(a, b string) int {
	folders := func(file string) []string { return strings.Split(path.Dir("top/"+file), "/") }
	return cmp.Or(slices.Compare(folders(a), folders(b)), cmp.Compare(a, b))
}
