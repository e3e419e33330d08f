package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

func (c *cluster) release(t *deploy.Target) {
	spec, controller := t.Declared.Get("spec"), c.controllerOf(t.Declared)
	t.Helm = controller.helm()
	t.Operation = operationOf(t, controller)
	t.Destination = destinationOf(spec)
	checkName(t)
	release := &deploy.Release{PostRenderer: postRenderer(spec, t.Operation.PostRenderStrategy)}
	if c.findChart(t, release) && c.addValues(t, release) {
		t.Release = release
		t.Objects = instanceOf(release)
	}
}

func operationOf(t *deploy.Target, controller helmController) operation.Operation {
	spec, install := t.Declared.Get("spec"), t.Declared.Get("spec", "install")
	namespace := t.Parent.NamespaceOf(t.Declared)
	o := operation.Operation{
		By:                 applier.FluxHelm,
		Release:            releaseName(t.Declared),
		Namespace:          cmp.Or(spec.Text("targetNamespace"), namespace),
		StorageNamespace:   cmp.Or(spec.Text("storageNamespace"), namespace),
		ServerSide:         install.Text("serverSideApply"),
		ForceConflicts:     true,
		ResetValues:        true,
		TakeOwnership:      !install.Is("disableTakeOwnership"),
		NoHooks:            install.Is("disableHooks"),
		SkipCRDs:           install.Text("crds") == "Skip" || install.Is("skipCRDs"),
		SkipValuesSchema:   install.Is("disableSchemaValidation"),
		CreateNamespace:    install.Is("createNamespace") && spec.Text("targetNamespace") != "",
		IgnoresTests:       !spec.Is("test", "enable") || spec.Is("test", "ignoreFailures"),
		PostRenderStrategy: operation.PostRenderStrategy(spec.Text("postRenderStrategy")),
		OnUpgrade:          upgradeOptions(spec.Get("upgrade")),
	}
	if controller.helm3Defaults {
		o.ServerSide = cmp.Or(o.ServerSide, "false")
	} else if controller.minor >= minorWithHooks {
		o.PostRenderStrategy = cmp.Or(o.PostRenderStrategy, operation.Combined)
	}
	return o
}

func upgradeOptions(upgrade placed.Value) operation.UpgradeOptions {
	return operation.UpgradeOptions{
		IsSet:            true,
		ServerSide:       map[string]string{"enabled": "true", "disabled": "false"}[upgrade.Text("serverSideApply")],
		ReuseValues:      upgrade.Is("preserveValues"),
		TakeOwnership:    !upgrade.Is("disableTakeOwnership"),
		ForceReplace:     upgrade.Is("force"),
		ReplacesCRDs:     upgrade.Text("crds") == "CreateReplace",
		NoHooks:          upgrade.Is("disableHooks"),
		SkipValuesSchema: upgrade.Is("disableSchemaValidation"),
	}
}

// destinationOf describes the cluster that a spec's kubeConfig leads to, or returns "" if it has none.
func destinationOf(spec placed.Value) string {
	name := cmp.Or(spec.Text("kubeConfig", "secretRef", "name"), spec.Text("kubeConfig", "configMapRef", "name"))
	if name != "" {
		return "the kubeConfig " + name
	}
	return ""
}

// checkName reports a Kustomization or a HelmRelease whose name cannot be the value of a label.
func checkName(t *deploy.Target) {
	name := t.Declared.Get("metadata", "name")
	if len(name.Text()) > content.LabelValueMaxLength && !deploy.IsUnknown(name.Text()) {
		t.Report(rule.InvalidBuild, name,
			"Flux puts this name in a label of every object, and it is too long for a label",
			fmt.Sprintf("use at most %d characters", content.LabelValueMaxLength))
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

// postRenderer returns the post-renderer of a HelmRelease, or nil if it needs none.
func postRenderer(spec placed.Value, strategy operation.PostRenderStrategy) engine.PostRenderer {
	if spec.Items("postRenderers") == nil && !spec.Get("commonMetadata").Exists() {
		return nil
	}
	return postRenderers{spec, strategy}
}

// postRenderers applies the postRenderers and commonMetadata of a HelmRelease.
type postRenderers struct {
	spec     placed.Value
	strategy operation.PostRenderStrategy
}

// PostRender implements [engine.PostRenderer].
func (p postRenderers) PostRender(documents []*renderer.Document) ([]*renderer.Document, *renderer.Failure) {
	var result []*renderer.Document
	var objects, hooks []placed.Value
	for _, d := range documents {
		switch isHook := annotation.Hooks(d.Object()) != nil; {
		case d.InCRDsFolder(), isHook && !p.strategy.PassesHooks():
			result = append(result, d)
		case isHook && p.strategy == operation.Separate:
			hooks = append(hooks, placed.Of(d))
		default:
			objects = append(objects, placed.Of(d))
		}
	}
	for _, stream := range [][]placed.Value{objects, hooks} {
		patched, failure := p.patch(stream)
		if failure != nil {
			return nil, failure
		}
		for _, object := range patched {
			result = append(result, withCommonMetadata(object, p.spec).Documents()...)
		}
	}
	return result, nil
}

func (p postRenderers) patch(objects []placed.Value) (_ []placed.Value, failure *renderer.Failure) {
	for _, step := range p.spec.Items("postRenderers") {
		settings := step.Get("kustomize")
		if settings.Keys() == nil || len(objects) == 0 {
			continue
		}
		k := kustomize.Append(settings.StandsFor(map[string]any{}), "patches", patchesOf(settings)...)
		objects, failure = kustomize.Patch(objects, kustomize.Append(k, "images", settings.Items("images")...))
		if failure != nil {
			return nil, failure
		}
	}
	return objects, nil
}

// patchesOf returns the patches of a post-renderer or a Kustomization. Older API versions have two more lists of
// patches, which hold objects instead of strings.
func patchesOf(step placed.Value) []placed.Value {
	asText := func(patch placed.Value) placed.Value { return patch.StandsFor(patch.YAML().Text) }
	patches := step.Items("patches")
	for _, patch := range step.Items("patchesStrategicMerge") {
		patches = append(patches, patch.StandsFor(nil).With("patch", asText(patch)))
	}
	for _, entry := range step.Items("patchesJson6902") {
		patches = append(patches, entry.With("patch", asText(entry.Get("patch"))))
	}
	return patches
}
