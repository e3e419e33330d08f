package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/annotation"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

func (c *cluster) release(t *deploy.Target) {
	spec, install := t.Declared.Get("spec"), t.Declared.Get("spec", "install")
	t.Helm = c.helmVersion(t.Declared)
	t.Operation = operation.Operation{
		By:              applier.FluxHelm,
		Release:         releaseName(t.Declared),
		Namespace:       cmp.Or(spec.Text("targetNamespace"), t.Parent.NamespaceOf(t.Declared)),
		ServerSide:      install.Text("serverSideApply"),
		ForceConflicts:  true,
		ResetValues:     true,
		TakeOwnership:   !install.Is("disableTakeOwnership"),
		NoHooks:         install.Is("disableHooks"),
		SkipCRDs:        install.Text("crds") == "Skip" || install.Is("skipCRDs"),
		CreateNamespace: install.Is("createNamespace"),
		ForceReplace:    spec.Is("upgrade", "force"),
	}
	release := &deploy.Release{
		SkipValuesSchema: install.Is("disableSchemaValidation"),
		PostRenderer:     postRenderer(spec),
	}
	if c.findChart(t, release) && c.addValues(t, release) {
		t.Release = release
	}
}

func releaseName(object placed.Value) string {
	const longest, kept, digits = 53, 40, 12
	name := object.Text("metadata", "name")
	if target := object.Text("spec", "targetNamespace"); target != "" {
		name = target + "-" + name
	}
	name = cmp.Or(object.Text("spec", "releaseName"), name)
	if len(name) > longest {
		return fmt.Sprintf("%s-%x", name[:kept], sha256.Sum256([]byte(name)))[:kept+1+digits]
	}
	return name
}

var controllerImage = regexp.MustCompile(`helm-controller:v(\d+)\.(\d+)`)

// helmVersion returns the major version of Helm that installs a release. It looks at the release of Flux, and
// at the image of the helm-controller, which uses Helm 4 from version 1.5 on.
func (c *cluster) helmVersion(release placed.Value) int {
	if c.helm == 0 {
		c.helm = 4
		if flux := c.installedFlux(); flux != nil && flux.LessThan(firstWithHelm4) {
			c.helm = 3
		}
		for _, deployment := range c.OfKind("Deployment") {
			for _, container := range deployment.Items("spec", "template", "spec", "containers") {
				if version := controllerImage.FindStringSubmatch(container.Text("image")); version != nil {
					if minor, _ := strconv.Atoi(version[2]); version[1] == "0" || version[1] == "1" && minor < 5 {
						c.helm = 3
					}
				}
			}
		}
	}
	if strings.Contains(release.Text("apiVersion"), "beta") { // controllers with Helm 4 do not serve the beta APIs
		return 3
	}
	return c.helm
}

// postRenderer returns the post-renderer of a HelmRelease, or nil if it needs none.
func postRenderer(spec placed.Value) engine.PostRenderer {
	if spec.Items("postRenderers") == nil && !spec.Get("commonMetadata").Exists() {
		return nil
	}
	return postRenderers{spec}
}

// postRenderers applies the postRenderers and commonMetadata of a HelmRelease.
type postRenderers struct{ spec placed.Value }

// PostRender implements [engine.PostRenderer].
func (p postRenderers) PostRender(documents []*renderer.Document) ([]*renderer.Document, *renderer.Failure) {
	var result []*renderer.Document
	var failure *renderer.Failure
	var objects []placed.Value
	for _, d := range documents {
		if d.InCRDsFolder() || p.spec.Text("postRenderStrategy") == "nohooks" && annotation.Hooks(d.Object()) != nil {
			result = append(result, d)
		} else {
			objects = append(objects, placed.Of(d))
		}
	}
	for _, step := range p.spec.Items("postRenderers") {
		if step.Get("kustomize").Keys() == nil || len(objects) == 0 {
			continue
		} else if objects, failure = kustomize.Patch(objects, patchesOf(step.Get("kustomize"))); failure != nil {
			return nil, failure
		}
	}
	for _, object := range objects {
		result = append(result, withCommonMetadata(object, p.spec).Documents()...)
	}
	return result, nil
}

// patchesOf converts a post-renderer to a kustomization. Older API versions have two more lists of patches, which
// hold objects instead of strings.
func patchesOf(step placed.Value) placed.Value {
	asText := func(patch placed.Value) placed.Value { return patch.StandsFor(patch.YAML().Text) }
	patches := step.Items("patches")
	for _, patch := range step.Items("patchesStrategicMerge") {
		patches = append(patches, patch.StandsFor(nil).With("patch", asText(patch)))
	}
	for _, entry := range step.Items("patchesJson6902") {
		patches = append(patches, entry.With("patch", asText(entry.Get("patch"))))
	}
	k := kustomize.Append(step.StandsFor(map[string]any{}), "patches", patches...)
	return kustomize.Append(k, "images", step.Items("images")...)
}
