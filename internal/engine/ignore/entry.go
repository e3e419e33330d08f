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

// An Entry of the configuration's ignore list hides the findings that match all of its
// patterns. In a pattern, * matches any text.
type Entry struct {
	Rule, Kind, Name, File, Path string
	// Folder is the folder of the configuration file. File is relative to it.
	Folder string
	// RuleAt is where Rule is written.
	RuleAt renderer.Place
}

// Matcher returns a function that reports whether the entry hides a finding.
func (e Entry) Matcher() func(finding.Finding) bool {
	id, kind, name := compile(e.Rule, ""), compile(e.Kind, ""), compile(e.Name, "")
	file, path := compile(e.File, "/"), compile(e.Path, ".[")
	isFile := func(name string) bool { return e.File == "" || file.MatchString(relativeTo(e.Folder, name)) }
	return func(f finding.Finding) bool {
		return id.MatchString(f.Rule) && kind.MatchString(f.Resource.Kind) && name.MatchString(f.Resource.Name) &&
			(path.MatchString(f.Path) || f.Path == "" && path.MatchString(f.Value.Key)) &&
			(isFile(f.Location.File) || isFile(f.Place().File))
	}
}

// CheckEntries returns a warning for each entry whose rule pattern matches no rule.
func CheckEntries(entries []Entry) (failures []*renderer.Failure) {
	for _, e := range entries {
		id := compile(e.Rule, "")
		if !slices.ContainsFunc(rule.All(), func(r rule.Rule) bool { return id.MatchString(r.ID) }) {
			failures = append(failures, unknownRule(e.Rule, e.RuleAt, "hides"))
		}
	}
	return failures
}

// compile turns a pattern into a regular expression. It also matches a longer text that continues with one of
// the separators, such as a file inside a folder. An empty pattern matches everything.
func compile(pattern, separators string) *regexp.Regexp {
	if pattern == "" {
		return regexp.MustCompile("")
	}
	pattern = strings.ToValidUTF8(strings.TrimSuffix(pattern, "/"), "")
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	if separators != "" {
		expression += "([" + regexp.QuoteMeta(separators) + "].*)?"
	}
	return regexp.MustCompile("^" + expression + "$")
}

func relativeTo(folder, file string) string {
	if _, err := os.Stat(file); err != nil && !strings.Contains(file, ".tgz/") {
		return file // it is not on disk, like a file of a remote chart
	}
	from, errFrom := filepath.Abs(folder)
	to, errTo := filepath.Abs(file)
	if relative, err := filepath.Rel(from, to); errors.Join(errFrom, errTo, err) == nil {
		return filepath.ToSlash(relative)
	}
	return file
}
