package validate

import (
	"strings"

	imagename "github.com/distribution/reference"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// imageReference reports an image name that the API server accepts, but that no container runtime can pull.
func imageReference(r *resource) []Problem {
	var problems []Problem
	for path, value := range r.inContainers("image") {
		image := fieldpath.As[string](value)
		// refusedPod reports surrounding spaces, and floatNotation reports a tag in exponent form.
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
