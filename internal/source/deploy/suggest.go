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
	return Suggest(path.Base(reference), names)
}

// Suggest returns a hint with the known name that is nearest to a wrong one, or "" if none is near.
func Suggest(name string, known []string) string {
	if meant := spelling.Nearest(name, slices.Values(known)); meant != "" && meant != name {
		return "did you mean " + meant + "?"
	}
	return ""
}
