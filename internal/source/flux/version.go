package flux

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/renderer"
)

// firstWithStrictVariables is the first release of Flux in which an unset variable fails the build.
var firstWithStrictVariables = version.MajorMinor(2, 9)

// installedFlux returns the cluster's version of Flux, or nil if the repository does not show it.
func (c *cluster) installedFlux() *version.Version {
	installed, _ := version.ParseGeneric(c.InstalledReleases()[deploy.Flux])
	return installed
}

// explainUnsetVariables adds to each finding of an unset variable what the cluster's Flux does about it, and drops the
// findings that do not matter to that Flux. It runs last, because any target may be the one that installs Flux and so
// gives its version.
func (c *cluster) explainUnsetVariables() {
	consequence := ": Flux fails from kustomize-controller 1.9 on, and before that leaves it empty"
	if flux := c.installedFlux(); flux != nil && flux.AtLeast(firstWithStrictVariables) {
		consequence = ", so Flux v" + flux.String() + " fails"
	} else if flux != nil {
		consequence = ", so Flux v" + flux.String() + " leaves it empty"
		// In a CRD, a variable is an example in a description, which only matters if it makes Flux fail.
		for _, t := range c.Targets {
			t.Failures = slices.DeleteFunc(t.Failures, func(f *renderer.Failure) bool { return c.unsetInCRD[f] })
		}
	}
	for _, t := range c.Targets {
		for _, failure := range t.Failures {
			if failure.Rule == rule.UnsetVariable {
				failure.Message += consequence
			}
		}
	}
}
