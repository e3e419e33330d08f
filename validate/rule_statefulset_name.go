package validate

import (
	"fmt"

	"helm-validate/internal/base/rule"
)

// longestStatefulSetName leaves room in the controller-revision-hash label, which is limited to 63
// characters, for the dash and hash that the controller appends to the name.
const longestStatefulSetName = 52

// statefulSetName reports a StatefulSet that the API server accepts, but whose name is too long to create pods with.
func statefulSetName(r *resource) []Problem {
	if !r.is("apps", "StatefulSet") || len(r.name) <= longestStatefulSetName {
		return nil
	}
	reason := fmt.Sprintf("with more than %d, the revision label of its pods is too long, and none is created",
		longestStatefulSetName)
	return []Problem{r.warn(rule.StatefulSetName, namePath, fmt.Sprintf("name of %d characters", len(r.name)), reason)}
}
