package kustomize

import (
	"slices"
	"strings"

	"helm-validate/internal/source/placed"
)

// kustomize compares each object with every other, so thousands of releases would take minutes.
// Where objects can have no effect on each other, they are built some at a time instead.

// batchSize is a number of entries.
const batchSize = 20

// A resourceEntry is an entry of a kustomization's list, with the file or else the base that it names.
type resourceEntry struct {
	entry placed.Value
	file  string
	base  *layer
}

// eachByItself are the fields of a kustomization that look at one object at a time.
var eachByItself = strings.Fields("apiVersion kind metadata resources namespace images labels commonLabels commonAnnotations patches")

func (l *layer) treatsEachByItself() bool {
	return !slices.ContainsFunc(l.kustomization.Keys(), func(field string) bool { return !slices.Contains(eachByItself, field) }) &&
		!slices.ContainsFunc(l.kustomization.Items("patches"), func(patch placed.Value) bool { return !patch.Get("target").Exists() })
}

// batches returns builds that together make the same objects.
func (b *build) batches() []*build {
	if len(b.top.entries) <= 2*batchSize || !b.top.treatsEachByItself() || b.uses("configurations", "crds", "vars", "openapi", "generators", "transformers", "validators") {
		return []*build{b}
	}
	var loose, tied []resourceEntry
	mayRename := b.uses("patches")
	for _, e := range b.top.entries {
		if b.isLoose(e, mayRename) {
			loose = append(loose, e)
		} else {
			tied = append(tied, e)
		}
	}
	batches := []*build{b.only(tied)}
	for entries := range slices.Chunk(loose, batchSize) {
		batches = append(batches, b.only(entries))
	}
	return batches
}

// isLoose reports whether an entry has only objects that kustomize ties to no other by name.
func (b *build) isLoose(e resourceEntry, mayRename bool) bool {
	if e.base != nil {
		return e.base.treatsEachByItself() && !slices.ContainsFunc(e.base.entries, func(inner resourceEntry) bool { return !b.isLoose(inner, mayRename) })
	}
	return !slices.ContainsFunc(b.Repository.Objects(e.file), func(object placed.Value) bool {
		api, kind := object.Text("apiVersion"), object.Text("kind")
		keepsItsName := !mayRename && (kind == "ConfigMap" || kind == "Secret")
		return !keepsItsName && kind != "Namespace" && !strings.Contains(api, ".toolkit.fluxcd.io/") && !strings.HasPrefix(api, "argoproj.io/")
	})
}

// only returns the build of some of the top layer's entries.
func (b *build) only(entries []resourceEntry) *build {
	part := *b
	part.top, part.layers = &layer{folder: b.top.folder}, map[string]*layer{}
	var listed []placed.Value
	for _, e := range entries {
		if listed = append(listed, e.entry); e.base == nil {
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
