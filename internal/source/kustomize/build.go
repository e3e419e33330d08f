// Package kustomize builds a folder with kustomize's own library, in process and offline. For each field of the
// result, it can tell which base or patch set it.
package kustomize

import (
	"fmt"
	"path"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/stderr"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// A Request says what to build.
type Request struct {
	Repository *deploy.Repository
	Folder     string
	// Edit, if set, changes the folder's kustomization before the build, as Flux and Argo CD do. Its argument
	// does not exist if the folder has no kustomization.
	Edit func(kustomization placed.Value) placed.Value
	// Hides, if set, reports whether the applier's ignore rules exclude a path.
	Hides func(file string) bool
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
	batches := b.batches()
	made := map[resid.ResId]bool{}
	for _, batch := range batches {
		built, err := batch.run()
		if err != nil {
			t.Incomplete = true
			batch.explain(err)
			continue
		}
		for _, r := range built.Resources() {
			object, err := batch.object(r)
			id := r.CurId()
			id.Namespace = id.EffectiveNamespace()
			if err != nil {
				b.refuse(b.top.kustomization, fmt.Sprintf("%s %s cannot be written as JSON", r.GetKind(), r.GetName()),
					"put keys that are not text in quotes")
			} else if made[id] && len(batches) > 1 {
				b.refuse(object.Get("metadata", "name"),
					fmt.Sprintf("kustomize fails: %s %s is in the build twice", r.GetKind(), r.GetName()), "")
			} else {
				made[id] = true
				t.Objects = append(t.Objects, object)
			}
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

// running is held while kustomize runs, since kustomize keeps its OpenAPI schema in a global variable.
var running sync.Mutex

func (b *build) run() (built resmap.ResMap, err error) {
	running.Lock()
	defer running.Unlock()
	if b.uses("openapi") {
		defer openapi.ResetOpenAPI() // otherwise later builds would use this build's schema
	}
	if b.uses("bases", "commonLabels", "imageTags", "patchesJson6902", "patchesStrategicMerge", "vars") {
		defer stderr.Mute()() // kustomize warns of these deprecated fields, and has no switch for that
	}
	options := krusty.MakeDefaultOptions() // plugins are off by default
	options.LoadRestrictions = types.LoadRestrictionsNone
	source := files{filesys.MakeFsInMemory(), b, &aliasGuard{}}
	if caught := panics.Catch(func() {
		built, err = krusty.MakeKustomizer(options).Run(source, path.Join(mount, b.Folder))
	}); caught != nil {
		return nil, errCrashed
	}
	if source.aliases.excess != nil { // kustomize's error has lost the type and the place
		return nil, source.aliases.excess
	}
	return built, err
}

// uses reports whether any layer has any of the fields.
func (b *build) uses(fields ...string) bool {
	for _, l := range b.layers {
		if slices.ContainsFunc(fields, func(field string) bool { return l.kustomization.Get(field).Exists() }) {
			return true
		}
	}
	return false
}

// served returns a layer's kustomization as it is passed to kustomize. The top one asks for origin annotations,
// which name the file of each object.
func (b *build) served(l *layer) any {
	data := l.kustomization.Data
	if l == b.top && !b.wantsOrigins() {
		data = fieldpath.New("buildMetadata").With(data,
			append(l.kustomization.Texts("buildMetadata"), types.OriginAnnotations))
	}
	isEmptied := b.lacksParts && len(l.resources)+len(l.bases) == 0
	if isEmptied && !l.kustomization.Get("buildMetadata").Exists() {
		// kustomize refuses an empty kustomization.
		data = fieldpath.New("buildMetadata").With(data, []string{types.OriginAnnotations})
	}
	return data
}

func (b *build) wantsOrigins() bool {
	return slices.Contains(b.top.kustomization.Texts("buildMetadata"), types.OriginAnnotations)
}

// object converts a built resource to a value that knows where its fields were written.
func (b *build) object(r *resource.Resource) (placed.Value, error) {
	origin, _ := r.GetOrigin() // a patch may have removed or damaged the annotation
	if origin == nil {
		origin = &resource.Origin{}
	}
	if !b.wantsOrigins() {
		if err := r.SetOrigin(nil); err != nil {
			return placed.Value{}, err
		}
	}
	data, err := decode(r)
	if err != nil {
		return placed.Value{}, err
	}
	return b.trace(data, origin, r.YNode()), nil
}

func decode(r *resource.Resource) (data map[string]any, err error) {
	text, err := r.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, &data)
	}
	return data, err
}
