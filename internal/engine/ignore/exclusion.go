package ignore

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Exclusions are the files and folders that a configuration leaves out.
type Exclusions struct {
	// Folder is that of the configuration file, from which the patterns start.
	Folder   string
	patterns []*regexp.Regexp
}

// Add takes a path in which * stands for any text, and **/ also for no folder at all.
func (e *Exclusions) Add(pattern string) {
	expression := regexp.QuoteMeta(strings.ToValidUTF8(path.Clean(strings.ReplaceAll(pattern, `\`, "/")), ""))
	expression = strings.NewReplacer(`\*\*/`, "(.*/)?", `\*`, ".*").Replace(strings.TrimPrefix(expression, "/"))
	e.patterns = append(e.patterns, regexp.MustCompile("^"+expression+"(/.*)?$"))
}

// Cover reports whether a file or a folder is left out, itself or with a folder above it.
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
