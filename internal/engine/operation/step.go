package operation

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/releaseutil"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
	"helm-validate/renderer"
	"helm-validate/validate"
)

const deletePolicy = "helm.sh/hook-delete-policy"

// A step is one document that the operation sends.
type step struct {
	*renderer.Document
	id    validate.Identity
	phase Phase
	// installed is the object in the installed release, and live the object in the cluster. Either may be nil.
	installed, live map[string]any
	// read is set if the request for the live object succeeded. A nil live then means that the object does not exist.
	read bool
}

// A Phase is a part of an operation. Helm goes through them in order.
type Phase int

// These are the phases.
const (
	CRDsFolder Phase = iota
	PreHook
	Manifest
	PostHook
	// Never is for tests, and for the hooks of other operations.
	Never
)

// PhaseOf returns the first phase in which the operation is sure to send a document.
func (p *Plan) PhaseOf(d *renderer.Document) Phase {
	if d.InCRDsFolder() && !p.appliesCRDsAsManifests() {
		if p.InstallsCRDs() {
			return CRDsFolder
		}
		return Never
	}
	events := annotation.Hooks(d.Object())
	runsAt := func(prefixes ...string) bool {
		has := func(verb string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool {
				return slices.Contains(events, prefix+verb)
			})
		}
		if p.Applier().OnlyTemplates { // such an applier treats installs and upgrades alike
			return has("install") || has("upgrade")
		}
		return !p.NoHooks && (!p.Install || has("install")) && (!p.Upgrade || has("upgrade"))
	}
	switch {
	case events == nil:
		return Manifest
	case runsAt("pre-"):
		return PreHook
	case runsAt("pre-", "post-"):
		return PostHook
	}
	return Never
}

// sendsBefore reports whether Helm may send one step before another. Helm sorts manifests by kind, with unknown kinds
// last, and keeps the order of manifests of the same kind.
func (f *predictor) sendsBefore(first, second *step) bool {
	switch {
	case first.phase != second.phase:
		return first.phase < second.phase
	case first.phase != Manifest:
		return true
	case first.id.Kind == second.id.Kind:
		// An install creates all objects of one kind at the same time.
		return f.Install || slices.Index(f.steps, first) < slices.Index(f.steps, second)
	}
	rank := func(s *step) uint { return uint(slices.Index(releaseutil.InstallOrder, s.id.Kind)) }
	return cmp.Or(cmp.Compare(rank(first), rank(second)), cmp.Compare(first.id.Kind, second.id.Kind)) < 0
}

func (s *step) isHook() bool { return s.phase == PreHook || s.phase == PostHook }

// isDeletedFirst reports whether the step is a hook that Helm deletes, if it exists, before creating it again.
func (s *step) isDeletedFirst() bool {
	policies, isSet := annotationOf(s.Object(), deletePolicy)
	return s.isHook() && !s.IsCRD() && (!isSet || strings.Contains(strings.ToLower(policies), "before-hook-creation"))
}

// changes reports whether the step changes the cluster. The dry runs of later steps do not see such a change.
func (s *step) changes() bool {
	return s.live == nil || s.installed == nil ||
		!reflect.DeepEqual(withoutFilename(s.installed), withoutFilename(s.Object()))
}

// referenceTo returns a reference to a document's object. namespace applies if the object has none of its own.
func referenceTo(d *renderer.Document, namespace string) cluster.Reference {
	return cluster.Reference{API: apiOf(d), Namespace: cmp.Or(d.Head().Namespace, namespace), Name: d.Head().Name}
}

func apiOf(d *renderer.Document) cluster.API {
	return cluster.API{Version: d.Head().APIVersion, Kind: d.Head().Kind}
}

func annotationOf(object map[string]any, name string) (string, bool) {
	text, isSet := fieldpath.As[any](object, "metadata", "annotations", name).(string)
	return text, isSet
}

// withoutFilename returns an object without the annotation that Helm 4 adds for a post-renderer and later removes.
func withoutFilename(object map[string]any) map[string]any {
	annotations := fieldpath.New("metadata", "annotations")
	object = annotations.Child(annotation.Filename).Without(object).(map[string]any)
	if len(fieldpath.As[map[string]any](object, "metadata", "annotations")) == 0 {
		return annotations.Without(object).(map[string]any)
	}
	return object
}
