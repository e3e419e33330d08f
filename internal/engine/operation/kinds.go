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

// This file decides which CRD applies to a custom resource, and whether that CRD is installed in time.

var (
	apiVersionPath = fieldpath.New("apiVersion")
	kindPath       = fieldpath.New("kind")
	namePath       = fieldpath.New("metadata", "name")
)

// learnCRDs gives the checker the CRDs that will be in effect. A CRD that the operation writes takes precedence over
// the CRD in the cluster, which in turn takes precedence over a CRD in crds/ that is not sent.
func (f *predictor) learnCRDs(ctx context.Context) {
	folder, written := f.chartCRDs()
	f.Cluster = f.Cluster.WithCRDs(judge.CRDs(slices.Concat(f.Installed, folder)), cluster.Chart)
	if f.client != nil {
		f.Cluster = f.Cluster.WithCRDs(f.liveCRDs(ctx), cluster.Live)
	}
	// Helm applies crds/ before it runs a post-renderer.
	if f.InstallsCRDs() && f.Applies && !f.InPostRenderer || f.updatesCRDs() {
		written = slices.Concat(folder, written)
	}
	f.Checker.Validator = f.Checker.Validator.WithCRDs(append(f.Cluster.CRDs(cluster.Chart), judge.CRDs(written)...)...)
}

// chartCRDs returns the CRDs in the chart's crds/ folder, and those that its templates render.
func (f *predictor) chartCRDs() (folder, templated []*renderer.Document) {
	for _, d := range f.Documents {
		if d.IsCRD() && d.InCRDsFolder() {
			folder = append(folder, d)
		} else if d.IsCRD() {
			templated = append(templated, d)
		}
	}
	if f.Release != nil {
		folder = f.Release.CRDs()
	}
	return folder, templated
}

// liveCRDs returns the cluster's CRDs for the kinds among the documents. If one cannot be
// read, its kind is later reported as unchecked.
func (f *predictor) liveCRDs(ctx context.Context) []map[string]any {
	var apis []cluster.API
	builtin := f.client.Version.APIs()
	for _, d := range f.Documents {
		api := apiOf(d)
		isCustom := strings.Contains(api.Group(), ".") && !slices.Contains(builtin, api.Version+"/"+api.Kind)
		if isCustom && f.client.Serves(api) && !slices.Contains(apis, api) {
			apis = append(apis, api)
		}
	}
	return slices.DeleteFunc(parallel.MapN(cluster.RequestsAtOnce, apis, func(api cluster.API) map[string]any {
		crd, _ := f.client.CRD(ctx, api)
		return crd
	}), func(crd map[string]any) bool { return crd == nil })
}

// defines reports whether a CRD serves the given kind and API version.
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

// checkKinds reports the custom resources whose CRD is created too late. Helm looks up the kinds of all
// manifests before it sends any of them, and the kinds of a hook just before the hook runs.
func (f *predictor) checkKinds(known []judge.Problem) {
	folder, templated := f.chartCRDs()
	if len(templated) == 0 && f.client == nil && f.Cluster.APIs().Source == cluster.BuiltIn {
		return
	}
	refused := map[*renderer.Document]bool{} // documents with another mistake, which must be fixed first
	for _, p := range known {
		refused[p.Document] = refused[p.Document] || !p.Warning && !f.InPostRenderer || p.Rule == rule.UnknownAPI
	}
	for _, d := range f.Documents {
		api := apiOf(d)
		inFolder, inTemplates := definitionAmong(folder, api), definitionAmong(templated, api)
		if inFolder == nil && inTemplates == nil || refused[d] || f.Checker.Skips(d) ||
			f.isServed(api, inFolder != nil) {
			continue
		}
		p := validate.Problem{Rule: rule.UnknownAPI, Path: kindPath}
		switch phase := f.PhaseOf(d); {
		case phase == Never, inTemplates != nil && phase != Manifest && f.PhaseOf(inTemplates) <= phase:
			continue
		case inTemplates != nil:
			p.Message = d.String() + " cannot be sent together with its CRD: " +
				"Helm looks up every kind before it creates anything"
			p.Hint = "move the CRD to crds/ or to a chart of its own, or make this object a post-install hook"
		default:
			p.Message = fmt.Sprintf("the cluster has no %s %s, and this operation does not send the CRD in crds/",
				api.Version, api.Kind)
			p.Hint = "apply the CRD first: helm show crds CHART | kubectl apply --server-side -f -"
		}
		f.report(d, p)
	}
}

// isServed reports whether a kind that the chart defines is served by the time Helm renders. If neither the
// cluster nor its list of APIs is known, a CRD in crds/ is assumed to be installed.
func (f *predictor) isServed(api cluster.API, inFolder bool) bool {
	if f.client != nil {
		staysAsItIs := func(s *step) bool {
			return s.phase == CRDsFolder && s.live != nil && !f.Applies && defines(s.Object(), api)
		}
		return f.client.Serves(api) || inFolder && f.InstallsCRDs() && !f.anyStep(staysAsItIs)
	}
	kind := api.Version + "/" + api.Kind
	definesKind := func(crd map[string]any) bool { return defines(crd, api) }
	if definitionAmong(f.Installed, api) != nil {
		return true
	}
	if saved := f.Cluster.APIs(); saved.Source == cluster.Settings {
		// The cluster file may be older than the installed release.
		isInstalled := slices.ContainsFunc(f.Installed, func(d *renderer.Document) bool { return apiOf(d) == api })
		return inFolder && f.InstallsCRDs() || isInstalled || slices.Contains(saved.Value, kind) ||
			slices.ContainsFunc(f.Cluster.CRDs(cluster.Settings), definesKind)
	}
	return inFolder || slices.Contains(f.Cluster.ExtraAPIs, api.Version) ||
		slices.Contains(f.Cluster.ExtraAPIs, kind) ||
		slices.ContainsFunc(f.Cluster.CRDs(cluster.Chart), definesKind)
}
