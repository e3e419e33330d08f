package flux

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"helm-validate/internal/source/deploy"
)

// ignoreFiles holds the patterns of a repository's .sourceignore files. They are read on first use.
type ignoreFiles struct{ patterns func() []gitignore.Pattern }

func newIgnores(repository *deploy.Repository) *ignoreFiles {
	return &ignoreFiles{sync.OnceValue(func() []gitignore.Pattern {
		read := func(folder string) []gitignore.Pattern {
			var domain []string
			if folder != "." {
				domain = strings.Split(folder, "/")
			}
			text := repository.Text(path.Join(folder, sourceignore.IgnoreFile))
			return sourceignore.ReadPatterns(strings.NewReader(text), domain)
		}
		patterns := read(".")
		repository.Walk(".", func(file string, isFolder bool) bool {
			if isFolder {
				patterns = append(patterns, read(file)...)
			}
			return true
		})
		return patterns
	})}
}

// with returns a function that reports whether a source excludes a file. own is the source's spec.ignore.
func (i *ignoreFiles) with(own string) (hides func(file string) bool) {
	patterns := slices.Concat(i.patterns(), sourceignore.ReadPatterns(strings.NewReader(own), nil))
	if len(patterns) == 0 {
		patterns = sourceignore.DefaultPatterns(nil)
	}
	matcher := sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	return func(file string) bool { return matcher.Match(strings.Split(file, "/"), false) }
}
