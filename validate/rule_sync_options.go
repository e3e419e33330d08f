package validate

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

var booleans = []string{"true", "false"}

// syncOptions holds the values of each of Argo CD's sync options.
var syncOptions = map[string][]string{
	"ApplyOutOfSyncOnly":          booleans,
	"ClientSideApplyMigration":    booleans,
	"CreateNamespace":             booleans,
	"Delete":                      {"true", "false", "confirm"},
	"FailOnSharedResource":        booleans,
	"Force":                       booleans,
	"Prune":                       {"true", "false", "confirm"},
	"PruneLast":                   booleans,
	"PrunePropagationPolicy":      {"foreground", "background", "orphan"},
	"Replace":                     booleans,
	"RespectIgnoreDifferences":    booleans,
	"ServerSideApply":             booleans,
	"SkipDryRunOnMissingResource": booleans,
	"Validate":                    booleans,
}

// syncOptionLists holds the pattern for the items of each kind's list of sync options.
var syncOptionLists = map[groupKind]string{
	{"argoproj.io", "Application"}:    "spec.syncPolicy.syncOptions[]",
	{"argoproj.io", "ApplicationSet"}: "spec.template.spec.syncPolicy.syncOptions[]",
}

var syncOptionsAnnotation = fieldpath.New("metadata", "annotations", "argocd.argoproj.io/sync-options")

// misspeltSyncOption reports a sync option that is nearly one of Argo CD's. Argo CD compares the exact text, and
// silently ignores any other. An option that resembles none is not reported, since it may be newer than the table.
func misspeltSyncOption(r *resource) (problems []Problem) {
	check := func(path Path, text, option string) {
		if meant := meantSyncOption(option); meant != option {
			p := r.warn(rule.SyncOption, path, "unknown sync option "+quote(option), "Argo CD ignores it")
			// The corrected option changes what a sync does, so the user has to choose it.
			problems = append(problems, p.suggest(strings.Replace(text, option, meant, 1), false))
		}
	}
	if pattern := syncOptionLists[r.groupKind()]; pattern != "" {
		for path, value := range r.each(nil, pattern) {
			option := fieldpath.As[string](value)
			check(path, option, option)
		}
	}
	text := fieldpath.As[string](r.get(syncOptionsAnnotation))
	for option := range strings.SplitSeq(text, ",") {
		check(syncOptionsAnnotation, text, strings.TrimSpace(option))
	}
	return problems
}

// meantSyncOption returns the sync option that a text is a typo of, or else the text itself.
func meantSyncOption(text string) string {
	name, value, hasValue := strings.Cut(text, "=")
	if !hasValue {
		return text
	}
	name = nearest(strings.TrimSpace(name), slices.Collect(maps.Keys(syncOptions)))
	if value = nearest(strings.TrimSpace(value), syncOptions[name]); value == "" {
		return text
	}
	return name + "=" + value
}

// nearest returns the choice that a word is, or is a typo of. If there is none, it returns "".
func nearest(word string, choices []string) string {
	if slices.Contains(choices, word) {
		return word
	}
	meant, _ := spelling.Suggest(word, slices.Values(choices))
	return meant
}
