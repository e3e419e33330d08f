package validate

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// For these parts of a CRD's schema, the server names the field only in the text of its error.
var (
	failedBranches = regexp.MustCompile(`^"(.*)" must (?:not )?validate .*\((oneOf|anyOf|allOf|not)\)(\. Found \d+ valid)?`)
	failedFormat   = regexp.MustCompile(`^Checked value must be of type (\w+) (?:with format (\w+)|\(default format\)) in (.*)`)
)

// atTheirFields gives each error of a CRD's schema its field, and leaves out those that only
// repeat a more exact one.
func atTheirFields(errs field.ErrorList) (located field.ErrorList) {
	var vague field.ErrorList
	for _, err := range errs {
		if parts := failedBranches.FindStringSubmatch(err.Detail); parts != nil {
			reason := "it has none of the forms that the schema allows"
			if parts[3] != "" {
				reason = "it has several fields or forms of which only one is allowed"
			}
			vague = append(vague, &field.Error{Type: field.ErrorTypeInvalid, Field: parts[1], BadValue: field.OmitValueType{}, Detail: reason})
		} else if parts := failedFormat.FindStringSubmatch(err.Detail); parts != nil {
			reason := strings.TrimSpace("it does not fit in the type " + parts[1] + " " + parts[2])
			vague = append(vague, &field.Error{Type: field.ErrorTypeInvalid, Field: parts[3], BadValue: field.OmitValueType{}, Detail: reason})
		} else if err.Type != field.ErrorTypeTypeInvalid || !slices.ContainsFunc(located, func(other *field.Error) bool {
			return other.Type == err.Type && other.Field == err.Field // each branch of an int-or-string has its say
		}) {
			located = append(located, err)
		}
	}
	// The innermost goes first, since each branch around it fails with it.
	slices.SortStableFunc(vague, func(a, b *field.Error) int { return len(b.Field) - len(a.Field) })
	for _, err := range vague {
		if !slices.ContainsFunc(located, func(other *field.Error) bool { return strings.HasPrefix(other.Field+".", err.Field+".") }) {
			located = append(located, err)
		}
	}
	return located
}
