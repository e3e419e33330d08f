package gitops

import (
	"helm-validate/internal/engine/plan"
	"helm-validate/internal/source/deploy"
	"helm-validate/renderer"
)

// buildOf lists what a target is made from, so that --plan can find the edit behind a change. It includes the target's
// ancestors, since those can patch the target's declaration and substitute variables in it.
func (l *library) buildOf(t *deploy.Target) (build plan.Build) {
	for ; t != nil; t = t.Parent {
		build.Files = append(build.Files, l.reads(t)...)
		variables := map[string]renderer.Place{}
		for name, value := range t.Variables {
			if place := value.Spot().Place(); place.File != nil {
				variables[name] = place
				build.Files = append(build.Files, place.File.Path)
			}
		}
		build.Variables = append(build.Variables, variables)
	}
	return build
}
