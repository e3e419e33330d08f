// Package ignore hides the findings that the user has accepted with a comment, an entry of the configuration or a
// baseline, and applies the severities that the user has chosen.
package ignore

import (
	"errors"
	"os"
	"path"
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

// Apply hides the findings that match the entry.
func (e Entry) Apply(findings []finding.Finding) {
	id, kind, name := compile(e.Rule, ""), compile(e.Kind, ""), compile(e.Name, "")
	file, path := compile(e.File, "/"), compile(e.Path, ".[")
	isFile := func(name string) bool { return e.File == "" || file.MatchString(relativeTo(e.Folder, name)) }
	for i, f := range findings {
		if id.MatchString(f.Rule) && kind.MatchString(f.Resource.Kind) && name.MatchString(f.Resource.Name) &&
			(path.MatchString(f.Path) || f.Path == "" && path.MatchString(f.Value.Key)) &&
			(isFile(f.Location.File) || isFile(f.Place().File)) {
			findings[i].Visibility = finding.Ignored
		}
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

// compile turns a pattern into a regular expression. The expression also matches a longer text that continues with one
// of the separators, such as a file inside a folder. An empty pattern matches everything.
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

// relativeTo returns the path of a file relative to a folder, with forward slashes.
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

// Exclusions are the files and folders that the configuration excludes.
type Exclusions struct {
	// Folder is the folder of the configuration file. The patterns are relative to it.
	Folder   string
	patterns []*regexp.Regexp
}

// Add adds a path pattern. In it, * matches any text, and **/ matches any number of folders, including none.
func (e *Exclusions) Add(pattern string) {
	expression := regexp.QuoteMeta(strings.ToValidUTF8(path.Clean(strings.ReplaceAll(pattern, `\`, "/")), ""))
	expression = strings.NewReplacer(`\*\*/`, "(.*/)?", `\*`, ".*").Replace(strings.TrimPrefix(expression, "/"))
	e.patterns = append(e.patterns, regexp.MustCompile("^"+expression+"(/.*)?$"))
}

// Cover reports whether a file or folder, or a folder above it, is excluded.
func (e Exclusions) Cover(name string) bool {
	if len(e.patterns) == 0 || name == "" {
		return false
	}
	name = relativeTo(e.Folder, name)
	return slices.ContainsFunc(e.patterns, func(pattern *regexp.Regexp) bool {
		leavesFolder := strings.HasPrefix(name, "../") && !strings.HasPrefix(pattern.String(), `^\.\./`)
		return !leavesFolder && pattern.MatchString(name)
	})
}

// Off is the severity of a rule that is turned off. Its findings are counted but not shown.
const Off finding.Severity = "off"

// A Level is the severity that the configuration gives a rule.
type Level struct {
	Rule     string
	Severity finding.Severity
	// RuleAt is where Rule is written.
	RuleAt renderer.Place
}

// Levels holds at most one level for each rule.
type Levels []Level

// Of returns the configured severity for a finding, or else its own.
func (l Levels) Of(f finding.Finding) finding.Severity {
	if i := slices.IndexFunc(l, func(level Level) bool { return level.Rule == f.Rule }); i >= 0 {
		return l[i].Severity
	}
	return f.Severity
}

// Apply gives each finding its configured severity. A resource whose warning becomes an error is marked invalid.
func (l Levels) Apply(report *finding.Report) {
	raised := map[finding.Resource]bool{}
	var shown []finding.Finding
	for _, f := range report.Findings {
		severity := l.Of(f)
		if severity == Off {
			f.Visibility = finding.Ignored
			report.Hidden = append(report.Hidden, f)
			continue
		}
		raised[f.Resource] = raised[f.Resource] || severity == finding.Error && f.Severity != finding.Error
		f.Severity = severity
		shown = append(shown, f)
	}
	report.Findings = shown
	for i, checked := range report.Resources {
		if raised[checked.Resource] {
			report.Resources[i].Status = finding.Invalid
		}
	}
}

// Check returns a warning for each level whose rule does not exist.
func (l Levels) Check() (failures []*renderer.Failure) {
	for _, level := range l {
		if _, known := rule.Find(level.Rule); !known {
			failures = append(failures, unknownRule(level.Rule, level.RuleAt, "changes"))
		}
	}
	return failures
}
