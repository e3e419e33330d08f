package ignore

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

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
