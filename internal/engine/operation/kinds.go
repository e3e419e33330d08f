package operation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// This file settles which CRD a custom resource meets, and whether it meets one at all.

var (
	apiVersionPath = fieldpath.New("apiVersion")
	kindPath       = fieldpath.New("kind")
	namePath       = fieldpath.New("metadata", "name")
)

// learnCRDs teaches the checker the definitions that will be in force. One that the
// operation writes replaces the cluster's, and the cluster's beats one that is left in crds/.
func (f *predictor) learnCRDs(ctx context.Context) {
	folder, written := f.folderCRDs(), f.templatedCRDs()
	f.Cluster = f.Cluster.WithCRDs(judge.CRDs(slices.Concat(f.Installed, folder)), cluster.Chart)
	if f.client != nil {
		f.Cluster = f.Cluster.WithCRDs(f.liveCRDs(ctx), cluster.Live)
	}
	if f.InstallsCRDs() && f.Applies && !f.InPostRenderer { // before a post-renderer runs, they have been applied
		written = slices.Concat(folder, written)
	}
	f.Checker.Validator = f.Checker.Validator.WithCRDs(append(f.Cluster.CRDs(cluster.Chart), judge.CRDs(written)...)...)
}

func (f *predictor) folderCRDs() []*renderer.Document {
	if f.Release != nil {
		return f.Release.CRDs()
	}
	return slices.DeleteFunc(slices.Clone(f.Documents), func(d *renderer.Document) bool { return !d.IsCRD() || !d.InCRDsFolder() })
}

func (f *predictor) templatedCRDs() []*renderer.Document {
	return slices.DeleteFunc(slices.Clone(f.Documents), func(d *renderer.Document) bool { return !d.IsCRD() || d.InCRDsFolder() })
}

// liveCRDs returns those of the kinds among the documents. A kind whose CRD cannot be read
// is reported as unchecked.
func (f *predictor) liveCRDs(ctx context.Context) []map[string]any {
	var apis []cluster.API
	builtin := f.client.Version.APIs()
	for _, d := range f.Documents {
		api := apiOf(d)
		if f.client.Serves(api) && strings.Contains(api.Group(), ".") && !slices.Contains(apis, api) && !slices.Contains(builtin, api.Version+"/"+api.Kind) {
			apis = append(apis, api)
		}
	}
	return slices.DeleteFunc(parallel.MapN(cluster.RequestsAtOnce, apis, func(api cluster.API) map[string]any {
		crd, _ := f.client.CRD(ctx, api)
		return crd
	}), func(crd map[string]any) bool { return crd == nil })
}

// defines reports whether a CRD serves a kind in its version.
func defines(crd map[string]any, api cluster.API) bool {
	return crdspec.Read(crd).Serves(api.Version, api.Kind)
}

func definitionAmong(documents []*renderer.Document, api cluster.API) *renderer.Document {
	for _, d := range documents {
		if d.IsCRD() && defines(d.Object(), api) {
			return d
		}
	}
	return nil
}

// checkKinds finds the custom resources whose CRD comes too late. Helm looks up the kinds of
// all the manifests before it sends any, and those of a hook just before that runs.
func (f *predictor) checkKinds(known []judge.Problem) {
	folder, templated := f.folderCRDs(), f.templatedCRDs()
	if len(templated) == 0 && f.client == nil && f.Cluster.APIs().Source == cluster.BuiltIn {
		return
	}
	refused := map[*renderer.Document]bool{} // which has its own mistake to be mended first
	for _, p := range known {
		refused[p.Document] = refused[p.Document] || !p.Warning && !f.InPostRenderer || p.Rule == rule.UnknownAPI
	}
	for _, d := range f.Documents {
		api := apiOf(d)
		inFolder, inTemplates := definitionAmong(folder, api), definitionAmong(templated, api)
		if inFolder == nil && inTemplates == nil || refused[d] || f.Checker.Skips(d) || f.isServed(api, inFolder != nil) {
			continue
		}
		p := validate.Problem{Rule: rule.UnknownAPI, Path: kindPath}
		switch phase := f.phaseOf(d); {
		case phase == never, inTemplates != nil && phase != manifest && f.phaseOf(inTemplates) <= phase:
			continue
		case inTemplates != nil:
			p.Message = fmt.Sprintf("%s cannot be sent together with its CRD: Helm looks up every kind before it creates anything", d)
			p.Hint = "move the CRD to crds/ or to a chart of its own, or make this object a post-install hook"
		default:
			p.Message = fmt.Sprintf("the cluster has no %s %s, and this operation does not send the CRD in crds/", api.Version, api.Kind)
			p.Hint = "apply the CRD first: helm show crds CHART | kubectl apply --server-side -f -"
		}
		f.report(d, p)
	}
}

// isServed reports whether a kind that the chart defines is there by the time that Helm
// renders. Without the cluster or its list of APIs, a CRD in crds/ is taken to have been
// installed some time.
func (f *predictor) isServed(api cluster.API, inFolder bool) bool {
	if f.client != nil {
		staysAsItIs := func(s *step) bool {
			return s.phase == crdsFolder && s.live != nil && !f.Applies && defines(s.Object(), api)
		}
		return f.client.Serves(api) || inFolder && f.InstallsCRDs() && !f.anyStep(staysAsItIs)
	}
	if saved := f.Cluster.APIs(); saved.Source == cluster.Settings {
		// The file may be older than the installed release.
		isInstalled := definitionAmong(f.Installed, api) != nil || slices.ContainsFunc(f.Installed, func(d *renderer.Document) bool { return apiOf(d) == api })
		return inFolder && f.InstallsCRDs() || isInstalled || slices.Contains(saved.Value, api.Version+"/"+api.Kind) ||
			slices.ContainsFunc(f.Cluster.CRDs(cluster.Settings), func(crd map[string]any) bool { return defines(crd, api) })
	}
	return inFolder || definitionAmong(f.Installed, api) != nil ||
		slices.Contains(f.Cluster.ExtraAPIs, api.Version) || slices.Contains(f.Cluster.ExtraAPIs, api.Version+"/"+api.Kind) ||
		slices.ContainsFunc(f.Cluster.CRDs(cluster.Chart), func(crd map[string]any) bool { return defines(crd, api) })
}
