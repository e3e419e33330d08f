package flux

import (
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"helm-validate/internal/base/once"
	"helm-validate/internal/source/deploy"
)

// ignoreFiles holds the patterns of the .sourceignore files under the top folder of each source. They are read on
// first use.
type ignoreFiles struct {
	repository *deploy.Repository
	byTop      once.PerKey[string, []gitignore.Pattern]
}

func newIgnores(repository *deploy.Repository) *ignoreFiles {
	return &ignoreFiles{repository: repository}
}

func (i *ignoreFiles) read(top string) []gitignore.Pattern {
	patternsIn := func(folder string) []gitignore.Pattern {
		text := i.repository.Text(path.Join(folder, sourceignore.IgnoreFile))
		return sourceignore.ReadPatterns(strings.NewReader(text), namesBelow(top, folder))
	}
	patterns := patternsIn(top)
	i.repository.Walk(top, func(file string, isFolder bool) bool {
		if isFolder {
			patterns = append(patterns, patternsIn(file)...)
		}
		return true
	})
	return patterns
}

// namesBelow returns the elements of a file's path, relative to a top folder.
func namesBelow(top, file string) []string {
	if file == top {
		return nil
	}
	return strings.Split(strings.TrimPrefix(file, top+"/"), "/")
}

// with returns a function that reports whether a source excludes a file. own is the source's spec.ignore.
func (i *ignoreFiles) with(top, own string) (hides func(file string) bool) {
	patterns, _ := i.byTop.Do(top, func() ([]gitignore.Pattern, error) { return i.read(top), nil })
	patterns = slices.Concat(patterns, sourceignore.ReadPatterns(strings.NewReader(own), nil))
	if len(patterns) == 0 {
		patterns = sourceignore.DefaultPatterns(nil)
	}
	matcher := sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	return func(file string) bool { return matcher.Match(namesBelow(top, file), false) }
}
