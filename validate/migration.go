package validate

import (
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
)

// A changedDefault is a field whose absence means one thing in an old API, and another in its replacement.
type changedDefault struct {
	// apis lists the old APIs, such as apps/v1beta1/StatefulSet.
	apis []string
	// parents is a pattern for the maps that may have the field.
	parents, field string
	// was is the default of the old API.
	was string
}

var (
	oldWebhooks = []string{
		"admissionregistration.k8s.io/v1beta1/MutatingWebhookConfiguration",
		"admissionregistration.k8s.io/v1beta1/ValidatingWebhookConfiguration",
	}
	oldWorkloads = []string{"apps/v1beta1/StatefulSet", "extensions/v1beta1/DaemonSet"}
	oldCRDs      = []string{"apiextensions.k8s.io/v1beta1/CustomResourceDefinition"}
)

// changedDefaults lists the defaults from Kubernetes' migration guide that decide whether pods restart, requests
// are refused or data is kept. A field that was renamed or became required needs no entry, because the object is
// then invalid in the new API.
var changedDefaults = []changedDefault{
	{oldWorkloads, "spec", "updateStrategy.type", "OnDelete"},
	{oldWebhooks, "webhooks[]", "failurePolicy", "Ignore"},
	{oldWebhooks, "webhooks[]", "matchPolicy", "Exact"},
	{oldWebhooks, "webhooks[]", "timeoutSeconds", "30"},
	{oldCRDs, "spec", "preserveUnknownFields", "true"},
}

// migrating adds another apiVersion to a problem as its suggestion. The suggestion is certain only if the object
// behaves the same in that version.
func (s manifest) migrating(p Problem, version string) Problem {
	p.Suggestion = version
	p.Message += "; use " + version
	difference := s.differenceIn(version)
	p.Certain = difference == ""
	if difference != "" {
		p.Hint = strings.TrimPrefix(p.Hint+"; "+difference, "; ")
	}
	return p
}

// differenceIn returns a hint on how the object would behave differently in a newer API version, or "".
func (s manifest) differenceIn(version string) string {
	if s.api.Version == "policy/v1beta1" && s.api.Kind == "PodDisruptionBudget" && s.hasEmptySelector() {
		return "first fill in the selector: an empty one selects no pod here, " +
			"and every pod of the namespace in " + version
	}
	for _, changed := range changedDefaults {
		if !slices.Contains(changed.apis, s.api.Version+"/"+s.api.Kind) {
			continue
		}
		for _, parent := range s.each(nil, changed.parents) {
			if fieldpath.As[any](parent, strings.Split(changed.field, ".")...) == nil {
				return "first set " + changed.field + ": its default is " + changed.was + " here, and not in " + version
			}
		}
	}
	return ""
}

func (s manifest) hasEmptySelector() bool {
	selector := fieldpath.As[map[string]any](s.object, "spec", "selector")
	labels := fieldpath.As[map[string]any](selector, "matchLabels")
	expressions := fieldpath.As[[]any](selector, "matchExpressions")
	return selector != nil && len(labels)+len(expressions) == 0
}

// isOtherSpelling reports whether an apiVersion is a typo of another, and not another version of its group.
func isOtherSpelling(written, meant string) bool {
	return spelling.IsTypo(written, meant) && strings.EqualFold(path.Base(written), path.Base(meant))
}
