package validate

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// A changedDefault is a field whose absence means one thing in an old API, and another in its replacement.
type changedDefault struct {
	// apis lists the old APIs, such as apps/v1beta1/StatefulSet.
	apis []string
	// parents is a pattern for [manifest.each] that matches the maps which may have the field.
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

// suggestVersion returns the problem with the suggestion to use another apiVersion. The suggestion is certain only
// if the object behaves the same in that version.
func (m manifest) suggestVersion(p Problem, version string) Problem {
	p.Suggestion = version
	p.Message += "; use " + version
	difference := m.differenceIn(version)
	p.Certain = difference == ""
	if difference != "" {
		p.Hint = strings.TrimPrefix(p.Hint+"; "+difference, "; ")
	}
	return p
}

// differenceIn returns a hint on how the object would behave differently in a newer API version, or "".
func (m manifest) differenceIn(version string) string {
	if m.api.Version == "policy/v1beta1" && m.api.Kind == "PodDisruptionBudget" && m.hasEmptySelector() {
		return "first fill in the selector: an empty one selects no pods here, " +
			"and every pod of the namespace in " + version
	}
	for _, changed := range changedDefaults {
		if !slices.Contains(changed.apis, m.api.String()) {
			continue
		}
		for _, parent := range m.each(nil, changed.parents) {
			if fieldpath.As[any](parent, strings.Split(changed.field, ".")...) == nil {
				return "first set " + changed.field + ": it defaults to " + changed.was + " here, but not in " + version
			}
		}
	}
	return ""
}

func (m manifest) hasEmptySelector() bool {
	selector := fieldpath.As[map[string]any](m.object, "spec", "selector")
	labels := fieldpath.As[map[string]any](selector, "matchLabels")
	expressions := fieldpath.As[[]any](selector, "matchExpressions")
	return selector != nil && len(labels)+len(expressions) == 0
}
