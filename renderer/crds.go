package renderer

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/yamldoc"
)

// CRDs returns the documents in the crds/ folders of the charts that are on.
func (r *Release) CRDs() []*Document {
	var names []string
	for u := range r.chart.top.units {
		for _, name := range slices.Sorted(maps.Keys(u.files)) {
			if r.prepared.Enabled[u.Path] && strings.HasPrefix(name, "crds/") && yamldoc.IsFileName(name) {
				names = append(names, u.Path+"/"+name)
			}
		}
	}
	return slices.Concat(parallel.Map(names, r.verbatim)...)
}

func (r *Release) verbatim(name string) []*Document {
	documents := ReadManifests(r.source(name))
	for _, d := range documents {
		d.Template, d.release = name, r
	}
	return documents
}
