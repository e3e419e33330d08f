package judge

import (
	"fmt"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// duplicateKeys reports what Helm drops before the server sees it.
func duplicateKeys(d *renderer.Document) []Problem {
	var problems []Problem
	for _, duplicate := range d.Duplicates() {
		key := duplicate.Path.Field()
		p := validate.Problem{
			Rule: rule.DuplicateKey, Path: duplicate.Path, AtKey: true, Warning: duplicate.Equal,
			Message: fmt.Sprintf("duplicate key %q in %s: only the last one counts", key, d),
		}
		if duplicate.Equal {
			p.Message = fmt.Sprintf("duplicate key %q in %s, with the same value", key, d)
		}
		if len(duplicate.Path) == 1 && (key == "apiVersion" || key == "kind") && hasLosses(d) {
			p.Warning, p.Hint = false, "a --- is missing before this line"
			p.Message = fmt.Sprintf("duplicate key %q in %s: several objects run into one, and only the last is created", key, d)
			return []Problem{{Problem: p, RunsOn: true}}
		}
		problems = append(problems, Problem{Problem: p})
	}
	return problems
}

func hasLosses(d *renderer.Document) bool {
	return slices.ContainsFunc(d.Duplicates(), func(duplicate renderer.Duplicate) bool { return !duplicate.Equal })
}
