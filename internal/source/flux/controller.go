package flux

import (
	"regexp"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/source/placed"
)

// A helmController describes the cluster's helm-controller. If the repository does not install the controller, it is
// assumed to be a recent version with the default feature gates.
type helmController struct {
	// minor is the N of version 1.N.
	minor int
	// helm3Defaults is the feature gate UseHelm3Defaults, and ignoresDigests is DisableChartDigestTracking.
	helm3Defaults, ignoresDigests bool
}

// minorWithHelm4 is the first minor version of helm-controller that uses Helm 4, and minorWithHooks is the first that
// passes hooks to post-renderers by default.
const (
	minorWithHelm4 = 5
	minorWithHooks = 6
)

var controllerImage = regexp.MustCompile(`helm-controller:v(\d+)\.(\d+)`)

// controllerOf returns the helm-controller that installs a release.
func (c *cluster) controllerOf(release placed.Value) helmController {
	if c.helm == nil {
		c.helm = c.findHelmController()
	}
	controller := *c.helm
	if strings.Contains(release.Text("apiVersion"), "beta") { // controllers with Helm 4 do not serve the beta APIs
		controller.minor = min(controller.minor, minorWithHelm4-1)
	}
	return controller
}

// findHelmController reads helm-controller's version and feature gates from the objects that install Flux. The feature
// gates may be in the arguments of a Deployment, or in the text of a patch for it.
func (c *cluster) findHelmController() *helmController {
	controller := &helmController{minor: minorWithHooks}
	if flux := c.installedFlux(); flux != nil {
		controller.minor = int(flux.Minor()) - 3 // Flux 2.8 has helm-controller 1.5
	}
	for _, t := range c.Targets {
		for _, object := range t.Objects {
			name := object.Text("metadata", "name")
			if !strings.Contains(name, "flux") && name != "helm-controller" ||
				object.Text("kind") == "CustomResourceDefinition" {
				continue
			}
			for _, value := range fieldpath.Walk(object.Data) {
				if text, isText := value.(string); isText {
					controller.learn(text)
				}
			}
		}
	}
	return controller
}

func (h *helmController) learn(text string) {
	h.helm3Defaults = h.helm3Defaults || strings.Contains(text, "UseHelm3Defaults=true")
	h.ignoresDigests = h.ignoresDigests || strings.Contains(text, "DisableChartDigestTracking=true")
	if version := controllerImage.FindStringSubmatch(text); version != nil && version[1] == "0" {
		h.minor = 0
	} else if version != nil && version[1] == "1" {
		h.minor, _ = strconv.Atoi(version[2])
	}
}

// helm returns the major version of the controller's Helm.
func (h helmController) helm() int {
	if h.minor < minorWithHelm4 {
		return 3
	}
	return 4
}
