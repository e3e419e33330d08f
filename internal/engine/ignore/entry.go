// Package ignore hides the findings that a team has decided to live with: by a comment, by
// an entry of the configuration, or by a baseline.
package ignore

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// An Entry of the configuration hides the findings that fit all the patterns it has. In a
// pattern, * stands for any text.
type Entry struct {
	Rule, Kind, Name, File, Path string
	// Folder is that of the configuration file, from which File starts.
	Folder string
	// RuleAt is where Rule is written.
	RuleAt renderer.Place
}

// Matcher returns a function that reports whether the entry hides a finding.
func (e Entry) Matcher() func(finding.Finding) bool {
	id, kind, name := compile(e.Rule, ""), compile(e.Kind, ""), compile(e.Name, "")
	file, path := compile(e.File, "/"), compile(e.Path, ".[")
	return func(f finding.Finding) bool {
		return id.MatchString(f.Rule) && kind.MatchString(f.Resource.Kind) && name.MatchString(f.Resource.Name) &&
			(path.MatchString(f.Path) || f.Path == "" && path.MatchString(f.Value.Key)) &&
			(e.File == "" || file.MatchString(relativeTo(e.Folder, f.Location.File)) || file.MatchString(relativeTo(e.Folder, f.Place().File)))
	}
}

// CheckEntries warns of those whose pattern for the rule fits none.
func CheckEntries(entries []Entry) (failures []*renderer.Failure) {
	for _, e := range entries {
		id := compile(e.Rule, "")
		if !slices.ContainsFunc(rule.All(), func(r rule.Rule) bool { return id.MatchString(r.ID) }) {
			failures = append(failures, unknownRule(e.Rule, e.RuleAt, "hides"))
		}
	}
	return failures
}

// compile also accepts a text that goes on below the pattern, after one of the separators.
// An empty pattern accepts all.
func compile(pattern, separators string) *regexp.Regexp {
	if pattern == "" {
		return regexp.MustCompile("")
	}
	expression := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSuffix(pattern, "/"), "")), `\*`, ".*")
	if separators != "" {
		expression += "([" + regexp.QuoteMeta(separators) + "].*)?"
	}
	return regexp.MustCompile("^" + expression + "$")
}

func relativeTo(folder, file string) string {
	if _, err := os.Stat(file); err != nil && !strings.Contains(file, ".tgz/") {
		return file // a remote chart's, or only a name
	}
	from, errFrom := filepath.Abs(folder)
	to, errTo := filepath.Abs(file)
	if relative, err := filepath.Rel(from, to); errors.Join(errFrom, errTo, err) == nil {
		return filepath.ToSlash(relative)
	}
	return file
}
