package deploy

import (
	"path"
	"slices"

	"helm-validate/internal/base/spelling"
)

// DidYouMean returns a hint with a similar file name for a reference that does not exist, or "".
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
	meant := spelling.Nearest(path.Base(reference), slices.Values(names))
	if meant != "" && meant != path.Base(reference) {
		return "did you mean " + meant + "?"
	}
	return ""
}
