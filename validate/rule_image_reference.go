package validate

import (
	"strings"

	imagename "github.com/distribution/reference"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// imageReference finds an image that the API server stores, and no runtime can pull.
func imageReference(r *resource) []Problem {
	var problems []Problem
	for path, value := range r.inContainers("image") {
		image := fieldpath.As[string](value)
		// A space is refusedPod's concern, and an exponent that of floatNotation.
		if image == "" || strings.TrimSpace(image) != image || goFloat.MatchString(image) {
			continue
		}
		if _, err := imagename.ParseNormalizedNamed(image); err != nil {
			reason := "it must be name, name:tag or name@digest, with the name in lower case"
			problems = append(problems, r.warn(rule.ImageReference, path, "invalid image "+r.show(path), reason))
		}
	}
	return problems
}
