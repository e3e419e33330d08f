package operation

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// This file is about the installed release, which an upgrade starts from.

// checkInstalled reports the APIs in the installed manifest that are no longer served. Helm must
// decode that manifest, so the upgrade fails even if the new manifest is right.
func (f *predictor) checkInstalled() (failures []*renderer.Failure) {
	seen := map[cluster.API]bool{}
	for _, d := range f.Installed {
		api := apiOf(d)
		if seen[api] || f.PhaseOf(d) != Manifest {
			continue
		}
		seen[api] = true
		if f.isGone(api) {
			const message = "the installed release has %s as %s, which is no longer served, so Helm cannot upgrade it"
			failures = append(failures, &renderer.Failure{
				Rule: rule.InvalidRelease, Origin: f.placeOfInstalled(d, apiVersionPath),
				Message: fmt.Sprintf(message, d, api.Version),
				Hint: "rewrite the stored release, as the mapkubeapis plugin does; " +
					"for a custom kind, install its CRD again",
			})
		}
	}
	return failures
}

func (f *predictor) isGone(api cluster.API) bool {
	if f.Cluster.Version.Source == cluster.Live {
		return !f.client.Serves(api) && !f.client.Undiscovered(api)
	} else if f.InPostRenderer && f.Cluster.Version.Source == cluster.BuiltIn {
		return false // the cluster may be old enough to serve it
	}
	problems, _ := f.Checker.Validator.Check(map[string]any{"apiVersion": api.Version, "kind": api.Kind})
	return slices.ContainsFunc(problems, func(p validate.Problem) bool { return p.Rule == rule.RemovedAPI })
}

// currentState returns an installed object as the cluster has it, or nil if it is gone. Without
// an answer from the cluster it returns the installed manifest.
func (f *predictor) currentState(d *renderer.Document) map[string]any {
	if f.client != nil {
		if live, err := f.client.Get(f.readContext, referenceTo(d, f.Namespace)); err == nil {
			return live
		}
	}
	return d.Object()
}

// placeOfInstalled returns the first line of the template that produced an installed document. If the chart no
// longer has that template, it returns the field in the --upgrade-from file, or no place for a stored release.
func (f *predictor) placeOfInstalled(d *renderer.Document, field validate.Path) renderer.Origin {
	if _, inner, named := strings.Cut(d.Template, "/"); named && f.Release != nil {
		for _, file := range inspect.OwnFiles(f.Release) {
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

// LookupInstalled implements the template function lookup for an upgrade without a cluster. Charts look up their own
// Secrets to keep a password, and may fail if they find none. LookupInstalled finds only Secrets and ConfigMaps,
// because the cluster adds fields to other objects that a chart may want to read.
func (p *Plan) LookupInstalled(apiVersion, kind, namespace, name string) (map[string]any, error) {
	if apiVersion != "v1" || kind != "Secret" && kind != "ConfigMap" {
		return nil, nil
	}
	for _, d := range p.Installed {
		head := d.Head()
		if head.Kind == kind && head.Name == name && cmp.Or(head.Namespace, p.namespace()) == namespace {
			return asStored(d.Object(), namespace), nil
		}
	}
	return nil, nil
}

// asStored returns a copy of a manifest as the server stores it: with a namespace, and with stringData moved to data.
func asStored(manifest map[string]any, namespace string) map[string]any {
	stored := fieldpath.New("metadata", "namespace").With(fieldpath.Clone(manifest), namespace)
	for key, value := range fieldpath.As[map[string]any](manifest, "stringData") {
		text := fieldpath.String(value)
		stored = fieldpath.New("data", key).With(stored, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	return fieldpath.New("stringData").Without(stored).(map[string]any)
}
