package gitops

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
)

// declaredReferents returns, for each cluster of a tree, the objects that other objects can refer to by name, such as
// ConfigMaps and Secrets.
func declaredReferents(t *tree) map[string]referent.Set {
	byCluster := map[string]referent.Set{}
	for _, target := range t.Targets {
		cluster := target.Cluster()
		if byCluster[cluster] == nil {
			byCluster[cluster] = referent.Set{}
		}
		for _, object := range target.Objects {
			data, _ := object.Data.(map[string]any)
			byCluster[cluster].Add(referent.Of(data, target.Operation.Namespace)...)
		}
	}
	return byCluster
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
