package deploy

import (
	"path"
	"slices"

	"helm-validate/internal/base/spelling"
)

// DidYouMean is the hint for a reference to a file that does not exist. It may be empty.
func (r *Repository) DidYouMean(folder, reference string) string {
	parent, err := r.Resolve(folder, path.Dir(path.Clean(reference)))
	if err != nil {
		return ""
	}
	var names []string
	r.Walk(parent, func(file string, _ bool) bool {
		names = append(names, path.Base(file))
		return false
	})
	if meant := spelling.Nearest(path.Base(reference), slices.Values(names)); meant != "" && meant != path.Base(reference) {
		return "did you mean " + meant + "?"
	}
	return ""
}
