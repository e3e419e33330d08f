// Package ignore hides the findings that a team has decided to live with.
package ignore

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/engine/finding"
)

// A Rule matches the findings that fit all the patterns it has. In a pattern, * stands for
// any text.
type Rule struct {
	Rule, Kind, Name, File, Path string
	// Folder is that of the configuration file, from which File starts.
	Folder string
}

// Hides reports whether the rules, between them, cover every resource that shows a finding.
func Hides(rules []Rule, f finding.Finding) bool {
	return len(rules) > 0 && !slices.ContainsFunc(append([]finding.Resource{f.Resource}, f.AlsoIn...), func(resource finding.Resource) bool {
		return !slices.ContainsFunc(rules, func(r Rule) bool { return r.matches(f, resource) })
	})
}

func (r Rule) matches(f finding.Finding, resource finding.Resource) bool {
	return fits(r.Rule, f.Rule, "") && fits(r.Kind, resource.Kind, "") && fits(r.Name, resource.Name, "") &&
		fits(r.File, relativeTo(r.Folder, f.Location.File), "/") &&
		(fits(r.Path, f.Path, ".[") || f.Path == "" && fits(r.Path, f.Value.Key, ".["))
}

// fits also accepts a text that goes on, after one of the separators, below the pattern.
func fits(pattern, text, separators string) bool {
	if pattern == "" {
		return true
	}
	expression := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSuffix(pattern, "/"), "")), `\*`, ".*")
	if separators != "" {
		expression += "([" + regexp.QuoteMeta(separators) + "].*)?"
	}
	return regexp.MustCompile("^" + expression + "$").MatchString(text)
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
