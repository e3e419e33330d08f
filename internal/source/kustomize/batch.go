package kustomize

import (
	"slices"
	"strings"

	"helm-validate/internal/source/placed"
)

// kustomize compares each object with every other, so a build of thousands of releases would take minutes.
// Objects that cannot affect each other are therefore built in batches.

// batchSize is the number of resource entries in a batch.
const batchSize = 20

// A resourceEntry is an entry of a kustomization's resources. It names either a file or a base.
type resourceEntry struct {
	entry placed.Value
	file  string
	base  *layer
}

// perObjectFields are the fields of a kustomization that act on each object independently.
var perObjectFields = []string{
	"apiVersion", "kind", "metadata", "resources", "namespace", "images",
	"labels", "commonLabels", "commonAnnotations", "patches",
}

func (l *layer) actsPerObject() bool {
	isOtherField := func(field string) bool { return !slices.Contains(perObjectFields, field) }
	lacksTarget := func(patch placed.Value) bool { return !patch.Get("target").Exists() }
	return !slices.ContainsFunc(l.kustomization.Keys(), isOtherField) &&
		!slices.ContainsFunc(l.kustomization.Items("patches"), lacksTarget)
}

// batches splits a build into smaller builds that together produce the same objects.
func (b *build) batches() []*build {
	if len(b.top.entries) <= 2*batchSize || !b.top.actsPerObject() ||
		b.uses("configurations", "crds", "vars", "openapi", "generators", "transformers", "validators") {
		return []*build{b}
	}
	var independent, linked []resourceEntry
	mayRename := b.uses("patches")
	for _, e := range b.top.entries {
		if b.isIndependent(e, mayRename) {
			independent = append(independent, e)
		} else {
			linked = append(linked, e)
		}
	}
	batches := []*build{b.only(linked)}
	for entries := range slices.Chunk(independent, batchSize) {
		batches = append(batches, b.only(entries))
	}
	return batches
}

// isIndependent reports whether kustomize would update no name reference to or from an entry's objects.
func (b *build) isIndependent(e resourceEntry, mayRename bool) bool {
	if e.base != nil {
		return e.base.actsPerObject() && !slices.ContainsFunc(e.base.entries, func(inner resourceEntry) bool {
			return !b.isIndependent(inner, mayRename)
		})
	}
	return !slices.ContainsFunc(b.Repository.Objects(e.file), func(object placed.Value) bool {
		api, kind := object.Text("apiVersion"), object.Text("kind")
		keepsItsName := !mayRename && (kind == "ConfigMap" || kind == "Secret")
		return !keepsItsName && kind != "Namespace" && !strings.Contains(api, ".toolkit.fluxcd.io/") &&
			!strings.HasPrefix(api, "argoproj.io/")
	})
}

// only returns a build that has just some of the top layer's entries.
func (b *build) only(entries []resourceEntry) *build {
	part := *b
	part.top, part.layers = &layer{folder: b.top.folder}, map[string]*layer{}
	var listed []placed.Value
	for _, e := range entries {
		listed = append(listed, e.entry)
		if e.base == nil {
			part.top.resources = append(part.top.resources, e.file)
		} else {
			part.top.bases = append(part.top.bases, e.base)
		}
	}
	part.top.kustomization = b.top.kustomization.WithItems("resources", listed)
	part.top.addTo(part.layers)
	return &part
}

func (l *layer) addTo(layers map[string]*layer) {
	layers[l.folder] = l
	for _, inner := range slices.Concat(l.bases, l.components) {
		inner.addTo(layers)
	}
}
