package engine

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// clusterFile returns the cluster that the job's --cluster-file inputs describe, or nil if the job has none.
func (r *run) clusterFile() (*admission.Cluster, error) {
	if len(r.ClusterFiles) == 0 {
		return nil, nil
	}
	key := fileKey{r.Files, fmt.Sprintf("%#v", r.ClusterFiles)}
	return r.Cache.clusters.Do(key, func() (*admission.Cluster, error) {
		documents, err := r.clusterDocuments()
		if err != nil {
			return nil, err
		}
		snapshot, mistake := cluster.ParseSnapshot(parallel.Map(documents, (*renderer.Document).Object))
		if mistake != nil {
			d := documents[mistake.Document]
			return nil, errorAt(d, d.Find(mistake.Path).Key, mistake.Message)
		}
		return admission.NewCluster(snapshot), nil
	})
}

func (r *run) clusterDocuments() (documents []*renderer.Document, err error) {
	for _, in := range r.ClusterFiles {
		if in.Chart != "" {
			return nil, fmt.Errorf("%s is a chart; render it with helm template, and pass the output", in.Chart)
		}
		for _, name := range in.Manifests {
			m, err := r.Cache.manifest(r.Files, in, name)
			if err != nil {
				return nil, err
			} else if !in.Found || TwoKeys.HasManifest(m.documents) {
				documents = append(documents, m.documents...)
			}
		}
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("%s holds no resources", r.ClusterFiles[0])
	}
	for _, d := range documents {
		if d.Broken() {
			return nil, finding.SyntaxError(d)
		} else if twice := d.Duplicates(); len(twice) > 0 {
			at := renderer.Span{Start: twice[0].Offset, End: twice[0].Offset}
			return nil, errorAt(d, at, twice[0].Path.String()+" is given twice")
		}
	}
	return documents, nil
}

func errorAt(d *renderer.Document, span renderer.Span, message string) error {
	return fmt.Errorf("%s: %s", finding.LocationOf(d.Origin(span).Place), message)
}

// learnFrom adds the facts from a cluster file to the job, and a note about what the file lacks.
func (r *run) learnFrom(file *admission.Cluster) {
	r.Cluster = r.Cluster.WithSnapshot(file.Snapshot)
	if r.Cluster.Client != nil {
		return // the dry runs cover what the file lacks
	}
	for _, note := range file.Notes {
		r.note("%s", note)
	}
	var lacking []string
	needed := []cluster.API{cluster.PolicyAPI, cluster.BindingAPI, cluster.LimitRangeAPI, cluster.NamespaceAPI}
	for _, unread := range file.Unread {
		if slices.ContainsFunc(needed, func(api cluster.API) bool { return api.Kind == unread.Kind }) {
			lacking = append(lacking, unread.Kind)
		}
	}
	if len(lacking) > 0 {
		r.note("the cluster file was saved without permission to list %s, so the cluster may reject what passes here",
			strings.Join(lacking, ", "))
	}
}
