package operation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// This file looks at the release that an upgrade starts from.

// checkInstalled finds the APIs of the installed manifest that are gone. Helm has to read
// that manifest, even if the new one is right.
func (f *forecast) checkInstalled() (failures []*renderer.Failure) {
	seen := map[cluster.API]bool{}
	for _, d := range f.Installed {
		api := apiOf(d)
		if seen[api] || f.phaseOf(d) != manifest {
			continue
		}
		if seen[api] = true; f.isGone(api) {
			failures = append(failures, &renderer.Failure{
				Rule: rule.InvalidRelease, Origin: f.placeOfInstalled(d, apiVersionPath),
				Message: fmt.Sprintf("the installed release has %s as %s, which is no longer served, so Helm cannot upgrade it", d, api.Version),
				Hint:    "rewrite the stored release, as the mapkubeapis plugin does; for a custom kind, install its CRD again",
			})
		}
	}
	return failures
}

func (f *forecast) isGone(api cluster.API) bool {
	if f.Cluster.Version.Source == cluster.Live {
		return !f.client.Serves(api) && !f.client.Undiscovered(api)
	} else if f.Gate && f.Cluster.Version.Source == cluster.BuiltIn {
		return false // the cluster may be old enough
	}
	problems, _ := f.Checker.Validator.Check(map[string]any{"apiVersion": api.Version, "kind": api.Kind})
	return slices.ContainsFunc(problems, func(p validate.Problem) bool { return p.Rule == rule.RemovedAPI })
}

// dataHeldBy says what goes with an object of each kind.
var dataHeldBy = map[validate.Identity]string{
	{Kind: "PersistentVolumeClaim"}: "the data in its volume, unless that is set to be retained",
	{Kind: "PersistentVolume"}:      "its data, unless it is set to be retained",
	{Kind: "Namespace"}:             "everything in it",
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: "every object of its kind in the cluster",
}

// deletions warns of what holds data, and is in the installed release but not in the new one.
func (f *forecast) deletions(ctx context.Context) (failures []*renderer.Failure) {
	incomplete := slices.ContainsFunc(f.Output.Failures, func(failure *renderer.Failure) bool { return !failure.Warning() })
	if len(f.Installed) == 0 || incomplete || slices.ContainsFunc(f.Documents, (*renderer.Document).Broken) {
		return nil // what seems to be gone may only have failed to render
	}
	// Helm also deletes an object that becomes a hook, or moves to crds/.
	staying := f.byIdentity(slices.DeleteFunc(slices.Clone(f.Documents), func(d *renderer.Document) bool { return f.phaseOf(d) != manifest }))
	for _, d := range f.Installed {
		id := f.Checker.Validator.Identify(d.Object())
		data := dataHeldBy[validate.Identity{Group: id.Group, Kind: id.Kind}]
		if data != "" && staying[id] == nil && f.phaseOf(d) == manifest && f.wouldDelete(ctx, d) {
			hint := "to keep it, first annotate it in the cluster with " + keepers[f.By].String()
			if !f.ByHelm && f.By == HelmCLI {
				hint = "unless what applies these manifests does not prune"
			}
			failures = append(failures, &renderer.Failure{
				Rule: rule.DeletesData, Origin: f.placeOfInstalled(d, kindPath),
				Message: fmt.Sprintf("the upgrade deletes %s, and with it %s", d, data),
				Hint:    hint,
			})
		}
	}
	return failures
}

// wouldDelete goes by the live object where it can, as Helm does.
func (f *forecast) wouldDelete(ctx context.Context, d *renderer.Document) bool {
	object := d.Object()
	if f.client != nil {
		if live, err := f.client.Get(ctx, referenceTo(d, f.Namespace)); err == nil {
			object = live
		}
	}
	return object != nil && !keepers[f.By].keeps(object)
}

// placeOfInstalled returns the top of the template that made an installed document, if the
// chart still has that, or else the field in the file that the user named.
func (f *forecast) placeOfInstalled(d *renderer.Document, field validate.Path) renderer.Origin {
	if _, inner, named := strings.Cut(d.Template, "/"); named && f.Release != nil {
		for _, file := range f.Release.OwnFiles() {
			if strings.HasSuffix("/"+file.Path, "/"+inner) {
				return renderer.Origin{Place: file.Line(1), Approximate: true}
			}
		}
	}
	if f.storedRevision > 0 {
		return renderer.Origin{}
	}
	return d.Origin(d.Find(field).Key)
}
