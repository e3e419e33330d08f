package renderer

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/yamldoc"
)

// CRDs returns the documents in the crds/ folders of the enabled charts.
func (r *Release) CRDs() []*Document { return slices.Clone(r.crds()) }

func (r *Release) readCRDs() []*Document {
	var names []string
	for u := range r.Index.Top.All {
		for _, name := range slices.Sorted(maps.Keys(u.Files)) {
			if r.Enabled[u.Path] && strings.HasPrefix(name, "crds/") && yamldoc.IsFileName(name) {
				names = append(names, u.Path+"/"+name)
			}
		}
	}
	return slices.Concat(parallel.Map(names, r.readStatic)...)
}

// readStatic returns the documents of a chart file that is not a template.
func (r *Release) readStatic(name string) []*Document {
	documents := ReadManifests(r.Index.File(name))
	for _, d := range documents {
		d.Template, d.release = name, r
	}
	return documents
}

// ownAPIs returns the APIs that the chart's own CRDs add. The result is shared by all releases that enable
// the same subcharts.
func (r *Release) ownAPIs() []string {
	enabled := strings.Join(slices.Sorted(maps.Keys(r.prepared.Enabled)), " ")
	apis, _ := r.Index.OwnAPIs.Do(enabled, func() ([]string, error) { return apisOf(r.crds()), nil })
	return apis
}

// apisOf lists the APIs that CRDs serve, in the form of .Capabilities.APIVersions.
func apisOf(documents []*Document) (apis []string) {
	for _, d := range documents {
		if d.IsCRD() {
			apis = append(apis, crdspec.Read(d.Object()).APIs()...)
		}
	}
	return apis
}
