package validate

import (
	"fmt"

	"helm-validate/internal/base/rule"
)

// longestStatefulSetName leaves room, in a label of 63 characters, for a dash and the
// hash that the controller appends.
const longestStatefulSetName = 52

// statefulSetName finds a StatefulSet that is accepted, but can make no pods.
func statefulSetName(r *resource) []Problem {
	if !r.is("apps", "StatefulSet") || len(r.name) <= longestStatefulSetName {
		return nil
	}
	reason := fmt.Sprintf("with more than %d, the revision label of its pods is too long, and none is created", longestStatefulSetName)
	return []Problem{r.warn(rule.StatefulSetName, namePath, fmt.Sprintf("name of %d characters", len(r.name)), reason)}
}
