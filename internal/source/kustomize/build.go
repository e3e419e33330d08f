// Package kustomize builds a folder with kustomize's own library, in process and offline. For each field of the
// result, it can tell which base or patch set it.
package kustomize

import (
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// A Request says what to build.
type Request struct {
	Repository *deploy.Repository
	Folder     string
	// Edit, if set, changes the folder's kustomization before the build, as Flux and Argo CD do. Its argument is the
	// zero Value if the folder has no kustomization.
	Edit func(kustomization placed.Value) placed.Value
	// Hides, if set, reports whether the applier's ignore rules exclude a path.
	Hides func(file string) bool
	// Confined, if set, is called for a file outside the folder of the kustomization that names it. It returns "" if
	// the applier allows such a file, and otherwise a hint for the error.
	Confined func() (hint string)
	// Unsure is set if the applier may see different files. A failure is then only a warning.
	Unsure bool
}

// A build is the state of one request.
type build struct {
	Request
	target *deploy.Target
	top    *layer
	// layers maps folders to their layers. loaded counts how often a layer was loaded, repeats included.
	layers map[string]*layer
	loaded int
	// inflations holds the rendered helmCharts entries of all layers.
	inflations []*inflation
	// refused is set if kustomize cannot be run. lacksParts is set if some entries were skipped.
	refused, lacksParts bool
}

// Build adds the objects of a request to a target, or records why they cannot be built.
func Build(t *deploy.Target, request Request) {
	b := prepare(t, request)
	if b.refused {
		t.Incomplete = true
		return
	}
	// What a chart reads and declares is known only once it is rendered, so a build with charts is never skipped.
	if t.Skipped = b.Repository.Skips != nil && !b.uses("helmCharts") && b.Repository.Skips(t); t.Skipped {
		return
	}
	b.inflate(b.top, "")
	if b.lacksParts {
		b.makePatchesOptional()
		b.dropOrphans()
	}
	batches := b.batches()
	made := map[resid.ResId]bool{}
	for _, batch := range batches {
		built, err := batch.run()
		if err != nil {
			t.Incomplete = true
			batch.explain(err)
			continue
		}
		for _, o := range built {
			id := o.id
			id.Namespace = id.EffectiveNamespace()
			if !o.Exists() {
				b.refuseUnprintable(id)
			} else if object := batch.trace(o); made[id] && len(batches) > 1 {
				b.refuse(object.Get("metadata", "name"),
					fmt.Sprintf("kustomize fails: %s %s is in the build twice", id.Kind, id.Name), "")
			} else {
				made[id] = true
				owner := b.ownerOf(o)
				owner.Objects = append(owner.Objects, object)
			}
		}
	}
	b.addPostRenderers()
	if !b.refused {
		b.reportRepeatedKeys()
	}
	if b.Repository.IsCompared && !t.Incomplete && !b.lacksParts {
		b.reportUnmatched()
	}
}

// makePatchesOptional adds a target selector to each patch that has none, so that kustomize does not fail if the patch
// is for an object from a skipped entry, such as a remote base.
func (b *build) makePatchesOptional() {
	for _, l := range b.layers {
		patches := l.kustomization.Items("patches")
		for i, patch := range patches {
			read := b.patchesOf(l.folder, patch)
			if patch.Get("target").Exists() || len(read) != 1 || read[0].Text("metadata", "name") == "" {
				continue
			}
			patches[i] = patch.With("target", patch.StandsFor(map[string]any{
				"kind":      read[0].Text("kind"),
				"name":      read[0].Text("metadata", "name"),
				"namespace": read[0].Text("metadata", "namespace"),
			}))
		}
		if patches != nil {
			l.kustomization = l.kustomization.WithItems("patches", patches)
		}
	}
}

// Reach returns the paths of all the files that a folder's kustomization uses, without building it.
func Reach(repository *deploy.Repository, folder string) []string {
	return prepare(&deploy.Target{}, Request{Repository: repository, Folder: folder}).target.Files
}

func prepare(t *deploy.Target, request Request) *build {
	b := &build{Request: request, target: t, layers: map[string]*layer{}}
	kustomization := b.read(b.Folder)
	if b.Edit != nil {
		kustomization = b.Edit(kustomization)
	}
	b.top = b.load(b.Folder, kustomization, nil)
	return b
}

func (b *build) hides(file string) bool { return b.Hides != nil && b.Hides(file) }

func (b *build) refuse(at placed.Value, message, hint string) {
	b.refused = true
	if b.Unsure {
		b.target.Fail(rule.UncheckedSource, at, b.target.Name+" was not checked: "+message, "")
	} else {
		b.target.Fail(rule.InvalidBuild, at, message, hint)
	}
}
