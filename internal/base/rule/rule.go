// Package rule declares each kind of finding once. The check of ignore settings, SARIF's
// list of rules and the summaries in docs/rules.md all come from here.
package rule

import (
	"slices"

	"helm-validate/internal/base/spelling"
)

// A Severity says whether a finding fails the run.
type Severity string

// An Error makes the operation fail, or loses data without a word. What gets a Warning
// installs, and then probably does not work.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Rule is a kind of finding.
type Rule struct {
	// ID never changes, since users store it in baselines and ignore settings.
	ID string
	// Severity is the usual one. A finding may differ, as an error does that is not certain.
	Severity Severity
	// Summary is one line of Markdown.
	Summary string
}

var all = slices.Concat(chartRules, valuesRules, objectRules, releaseRules, operationRules, admissionRules, repositoryRules, settingsRules)

// All returns every rule.
func All() []Rule { return slices.Clone(all) }

// Find returns the rule with an id.
func Find(id string) (Rule, bool) {
	i := slices.IndexFunc(all, func(r Rule) bool { return r.ID == id })
	if i < 0 {
		return Rule{}, false
	}
	return all[i], true
}

// Nearest returns the id that an unknown one is probably a slip for, or "".
func Nearest(id string) string {
	return spelling.Nearest(id, func(yield func(string) bool) {
		for _, r := range all {
			if !yield(r.ID) {
				return
			}
		}
	})
}
