package validate

import (
	"slices"

	"k8s.io/utils/lru"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/apiserver"
)

// A creation is the key of recentCreations. It holds everything that can affect the server's answer to a create
// request.
type creation struct {
	object  uint64      // a hash
	kind    *customKind // nil for a built-in kind
	server  apiserver.Server
	minor   int
	applies bool
}

// recentCreations caches the problems of the most recently checked objects, because the clusters of one repository
// get mostly the same objects.
var recentCreations = lru.New(4096)

// createOnce returns the result of check, which it calls only if it has not seen the same request recently.
func (v *Validator) createOnce(m manifest, kind *customKind, check func() []Problem) []Problem {
	key := creation{fieldpath.Hash(m.object), kind, v.server, v.minor, v.options.ServerSideApply}
	problems, isKnown := recentCreations.Get(key)
	if !isKnown {
		problems = check()
		recentCreations.Add(key, problems)
	}
	return slices.Clone(problems.([]Problem))
}
