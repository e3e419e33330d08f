package validate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

func (r *resource) hookWeight() int {
	weight, _ := strconv.Atoi(fieldpath.As[string](r.object, "metadata", "annotations", annotation.HookWeight))
	return weight
}

// endlessHook reports a hook that is a Pod whose containers are restarted when they exit, so that it never ends. It
// skips tests, which do not hold up the release.
func endlessHook(r *resource) []Problem {
	isAwaited := slices.ContainsFunc(r.hooks, func(event string) bool { return !strings.HasPrefix(event, "test") })
	if !r.is("", "Pod") || !isAwaited || r.Surroundings.Hooks != referent.AsHelm {
		return nil
	}
	path := fieldpath.New("spec", "restartPolicy")
	if policy := r.get(path); policy != nil && policy != "Always" {
		return nil
	}
	p := r.warn(rule.EndlessHook, path, "restartPolicy Always", "Helm waits for the Pod to end, so the hook hangs")
	return []Problem{p.stoppingPods(true).withHint("set restartPolicy to Never or OnFailure; the default is Always")}
}

// helmAnnotations holds the valid values of each of Helm's annotations.
var helmAnnotations = map[string][]string{
	annotation.Hook: {
		"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback",
		"pre-delete", "post-delete", "test", "test-success",
	},
	annotation.HookDeletePolicy:      {"before-hook-creation", "hook-succeeded", "hook-failed"},
	"helm.sh/hook-output-log-policy": {"hook-succeeded", "hook-failed"},
	"helm.sh/resource-policy":        {"keep", "delete"},
	annotation.HookWeight:            nil,
}

// retiredHooks holds the hooks that only Helm 2 had, with advice on replacing them.
var retiredHooks = map[string]string{
	"crd-install":  "move the CRD to the chart's crds folder, and drop the annotation",
	"test-failure": "make it a test hook whose pod succeeds",
}

// inHelmsWords replaces common synonyms with the words that Helm uses.
var inHelmsWords = strings.NewReplacer(
	"update", "upgrade", "uninstall", "delete", "remove", "delete",
	"before-hook", "before-hook", "before-", "pre-", "after-", "post-",
	"success", "succeeded", "failure", "failed", "retain", "keep",
)

// hookSpelling reports a misspelt Helm annotation or annotation value. Helm silently ignores those.
func hookSpelling(r *resource) []Problem {
	if r.InCRDsFolder {
		return nil
	}
	var problems []Problem
	for key, value := range fieldpath.As[map[string]any](r.object, "metadata", "annotations") {
		path, text := fieldpath.New("metadata", "annotations", key), fieldpath.As[string](value)
		choices, known := helmAnnotations[key]
		if !known {
			if meant, certain := spelling.Suggest(key, maps.Keys(helmAnnotations)); meant != "" {
				p := r.fieldProblem(rule.HookSpelling, path, "unknown annotation", quote(key), "Helm ignores it")
				problems = append(problems, p.asWarning().atKey().suggest(meant, certain))
			}
			continue
		}
		if _, err := strconv.Atoi(text); choices == nil && err != nil {
			const reason = "it is not a whole number, so Helm uses 0"
			problems = append(problems, r.warn(rule.HookSpelling, path, "hook weight "+quote(text), reason))
		}
		for word := range strings.SplitSeq(strings.ToLower(text), ",") {
			word = strings.TrimSpace(word)
			if choices != nil && !slices.Contains(choices, word) && (word != "" || key == annotation.Hook) {
				problems = append(problems, r.unknownChoice(path, word))
			}
		}
	}
	return problems
}

// unknownChoice returns the problem for a word in one of Helm's annotations that is not among its valid values.
func (r *resource) unknownChoice(path Path, word string) Problem {
	key, reason := path.Field(), "Helm ignores it"
	if key == annotation.Hook {
		reason = "Helm skips the whole object"
	}
	p := r.warn(rule.HookSpelling, path, "unknown "+key+" "+quote(word), reason)
	if advice := retiredHooks[word]; advice != "" && key == annotation.Hook {
		return p.withHint("only Helm 2 had this hook; " + advice)
	} else if meant, certain := meantChoice(word, helmAnnotations[key]); meant != "" {
		return p.suggest(strings.Replace(strings.ToLower(fieldpath.As[string](r.get(path))), word, meant, 1), certain)
	}
	return p
}

func meantChoice(word string, choices []string) (meant string, certain bool) {
	if translated := inHelmsWords.Replace(word); slices.Contains(choices, translated) {
		return translated, false
	}
	return spelling.Suggest(word, slices.Values(choices))
}
