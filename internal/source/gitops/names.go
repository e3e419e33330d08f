package gitops

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
)

// This file looks for names in all of a repository's files, including those that nothing builds in this run.

// namesOf implements [deploy.Scope.NamesInFiles]. The survey must be complete.
func (s *survey) namesOf(kind string) []string {
	return s.names.Get(kind, func() (names []string) {
		for _, file := range s.files {
			if !s.mentions[file] || !strings.Contains(s.repository.Text(file), kind) {
				continue
			}
			for _, object := range s.repository.Objects(file) {
				if object.Text("kind") == kind {
					names = append(names, object.Text("metadata", "name"))
				}
			}
		}
		return names
	})
}

// countFilesWith counts the files that contain a name. It counts one more if the name starts with that of another
// release, since that release's chart may create the object.
func (u *Unit) countFilesWith(name string) int {
	mayMake := func(release string) bool {
		return release != u.target.Declared.Text("metadata", "name") && strings.HasPrefix(name, release+"-")
	}
	count := u.library.countFilesWith(name)
	if slices.ContainsFunc(slices.Concat(u.cluster.namesOf("HelmRelease"), u.cluster.namesOf("Application")), mayMake) {
		count++
	}
	return count
}

// mayMakeObjects lists the extensions of the files, besides YAML and JSON, that often create objects in a cluster.
var mayMakeObjects = []string{".tpl", ".gotmpl", ".tf", ".sh"}

// nameCounter returns a function that counts the files that contain a name as a whole word. It sees what
// declaredReferents cannot: the objects of charts, of skipped builds and of other tools.
func nameCounter(r *deploy.Repository) func(name string) int {
	texts := sync.OnceValue(func() sets.Set[string] {
		texts := sets.New[string]() // a file and the links to it count once
		r.Walk(".", func(file string, isFolder bool) bool {
			if !isFolder && (yamldoc.IsFileName(file) || slices.Contains(mayMakeObjects, path.Ext(file))) {
				texts.Insert(r.Text(file))
			}
			return true
		})
		return texts
	})
	var counts once.PerKey[string, int]
	return func(name string) int {
		return counts.Get(name, func() (count int) {
			quoted := regexp.QuoteMeta(strings.ToValidUTF8(name, ""))
			word := regexp.MustCompile(`(?:^|[^\w-])` + quoted + `(?:$|[^\w-])`)
			for text := range texts() {
				if strings.Contains(text, name) && word.MatchString(text) {
					count++
				}
			}
			return count
		})
	}
}
