package validate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// A Submission is a request as the API server's admission controllers see it.
type Submission struct {
	// Object is the object that the request would store. Old is the object that it replaces, or nil for a create.
	Object, Old map[string]any
	// AsWritten is set if the kind is unknown, so that Object and Old lack their defaults.
	AsWritten bool
	// Resource is the kind's plural name, as admission rules use it. APIVersions lists every API version
	// that serves the kind.
	Resource    string
	APIVersions []string
}

// Submit returns a valid request as admission controllers would see it. It returns false if Helm would not send the
// request, because nothing has changed.
func (v *Validator) Submit(r Request) (Submission, bool) {
	r = v.asSent(r)
	sim := v.newSimulation(r)
	s := Submission{Object: r.Object, AsWritten: sim.kind == nil}
	s.Resource, s.APIVersions = v.resourceOf(sim.manifest)
	switch {
	case s.AsWritten:
		s.Old = r.previous()
	case r.creates():
		s.Object = sim.kind.Prepare(sim.server, nil, sim.draft.object)
	default:
		if sent, _ := sim.run(sim.merge); !sent { // CheckRequest reports a merge that fails
			return Submission{}, false
		}
		s.Object, s.Old = sim.kind.Prepare(sim.server, sim.live, sim.result), sim.live
	}
	return s, s.Object != nil
}

// resourceOf returns the resource name of an object's kind, and the API versions that serve it.
func (v *Validator) resourceOf(m manifest) (plural string, apiVersions []string) {
	api := m.api
	guess, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: api.Kind}) // exact for built-in kinds
	if stem, ends := strings.CutSuffix(guess.Resource, "ies"); ends && strings.TrimRight(stem, "aeou") != stem {
		guess.Resource = stem + "ys" // as in gateways
	}
	if crd := v.crdOf(m); crd != nil {
		return cmp.Or(crd.Plural, guess.Resource), slices.Sorted(maps.Keys(crd.served))
	}
	for _, other := range catalog.Served(v.minor) {
		if other.Kind == api.Kind && other.Group() == api.Group() {
			apiVersions = append(apiVersions, other.Version)
		}
	}
	return guess.Resource, apiVersions
}

// Pod returns the Pod that a workload's controller would create, with defaults applied, and the path of its
// template. For a Pod, that path is empty. For a kind with no pods, both results are nil.
func (v *Validator) Pod(object map[string]any) (pod *corev1.Pod, template Path) {
	r := &resource{manifest: newManifest(object)}
	if r.pod = podTemplates[r.groupKind()]; r.pod == nil {
		return nil, nil
	} else if len(r.pod) > 0 {
		object = podOf(r)
	}
	return apiserver.Pod(v.server, object), r.pod
}
