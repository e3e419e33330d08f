package flux

import (
	"cmp"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
)

const operatorGroup = "fluxcd.controlplane.io"

// InstanceKind is the Flux Operator's FluxInstance, which configures Flux in one cluster and names the folder to sync.
var InstanceKind = deploy.Kind{Group: operatorGroup, Name: "FluxInstance"}

// instanceOf returns the FluxInstance that a release of the operator's flux-instance chart makes, or nil for any other
// release. That chart copies its value "instance" into the spec, so the chart need not be downloaded.
func instanceOf(release *deploy.Release) []placed.Value {
	if release.Chart.Remote.Name != "flux-instance" {
		return nil
	}
	var spec placed.Value
	for _, layer := range release.Layers {
		if layer.File != nil {
			for _, values := range placed.Read(layer.File) {
				spec = spec.Merge(values.Get("instance"))
			}
		}
	}
	return []placed.Value{newObject(InstanceKind, "flux", "", spec)}
}

// newObject returns an object with the given spec. A finding about any of its other fields points at the spec too.
func newObject(kind deploy.Kind, name, namespace string, spec placed.Value) placed.Value {
	return spec.StandsFor(map[string]any{
		"apiVersion": kind.Group + "/v1",
		"kind":       kind.Name,
		"metadata":   map[string]any{"name": name, "namespace": namespace},
	}).With("spec", spec)
}

// kustomizationsIn returns the Kustomizations that a target applies, and those that the Flux Operator makes for
// its FluxInstances.
func (c *cluster) kustomizationsIn(parent *deploy.Target) (kustomizations []placed.Value) {
	for _, object := range parent.Objects {
		if kustomizationKind.Matches(object) {
			kustomizations = append(kustomizations, object)
		} else if InstanceKind.Matches(object) && object.Text("spec", "sync", "url") != "" {
			made := &deploy.Target{Objects: syncObjects(parent, object)}
			c.Index(made) // so that the source can be looked up; the operator's own objects are not checked
			kustomizations = append(kustomizations, c.kustomizationsIn(made)...)
		}
	}
	return kustomizations
}

// syncObjects returns the source and the Kustomization that the operator makes for an instance's spec.sync.
func syncObjects(parent *deploy.Target, instance placed.Value) []placed.Value {
	sync := instance.Get("spec", "sync")
	namespace := cmp.Or(parent.NamespaceOf(instance), "flux-system")
	name, kind := cmp.Or(sync.Text("name"), namespace), cmp.Or(sync.Text("kind"), "GitRepository")
	sourceKind := deploy.Kind{Group: "source.toolkit.fluxcd.io", Name: kind}
	refKey := "tag"
	if kind == "GitRepository" {
		refKey = "name"
	}
	source := sync.StandsFor(map[string]any{"interval": "1m", "ref": map[string]any{refKey: sync.Text("ref")}})
	kustomization := sync.StandsFor(map[string]any{
		"interval":  "10m",
		"prune":     true,
		"sourceRef": map[string]any{"kind": kind, "name": name},
	})
	objects := []placed.Value{
		newObject(sourceKind, name, namespace, source.With("url", sync.Get("url"))),
		newObject(kustomizationKind, name, namespace, kustomization.With("path", sync.Get("path"))),
	}
	// Most of an instance's patches are for the controllers. The others add decryption or variables, for example.
	patches := slices.DeleteFunc(instance.Items("spec", "kustomize", "patches"), func(patch placed.Value) bool {
		patched := patch.Text("target", "kind")
		if documents := placed.Read(patch.Get("patch").Content()); patched == "" && len(documents) > 0 {
			patched = documents[0].Text("kind")
		}
		return patched != kind && patched != kustomizationKind.Name
	})
	if len(patches) == 0 {
		return objects
	}
	patched, failure := kustomize.Patch(objects, sync.StandsFor(map[string]any{}).WithItems("patches", patches))
	if failure != nil {
		// The patch may be for a field that only the operator's version of the object has.
		failure.Rule = rule.UncheckedSource
		failure.Message = "what the FluxInstance syncs was not checked: this patch cannot be applied here"
		parent.Failures = append(parent.Failures, failure)
		return nil
	}
	for i := range patched {
		patched[i].File = instance.File
	}
	return patched
}
