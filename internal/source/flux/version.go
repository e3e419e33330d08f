package flux

import (
	"k8s.io/apimachinery/pkg/util/version"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
)

// firstWithStrictVariables is the first release of Flux in which an unset variable fails the build.
var firstWithStrictVariables = version.MajorMinor(2, 9)

// installedFlux returns the cluster's version of Flux, or nil if the repository does not show it.
func (c *cluster) installedFlux() *version.Version {
	installed, _ := version.ParseGeneric(c.InstalledReleases()[deploy.Flux])
	return installed
}

// isLenient reports whether the cluster is known to run a Flux that leaves an unset variable empty.
func (c *cluster) isLenient() bool {
	flux := c.installedFlux()
	return flux != nil && flux.LessThan(firstWithStrictVariables)
}

// explainUnsetVariables adds to each finding of an unset variable what the cluster's Flux does about it. It runs last,
// because any target may be the one that installs Flux and so gives its version.
func (c *cluster) explainUnsetVariables() {
	consequence := ": Flux fails from kustomize-controller 1.9 on, and before that leaves it empty"
	if flux := c.installedFlux(); flux != nil && flux.AtLeast(firstWithStrictVariables) {
		consequence = ", so Flux v" + flux.String() + " fails"
	} else if flux != nil {
		consequence = ", so Flux v" + flux.String() + " leaves it empty"
	}
	for _, t := range c.Targets {
		for _, failure := range t.Failures {
			if failure.Rule == rule.UnsetVariable {
				failure.Message += consequence
			}
		}
	}
}
