package validate

import (
	"cmp"

	"helm-validate/internal/base/fieldpath"
)

// An Identity tells the objects of a cluster apart.
type Identity struct{ Group, Kind, Namespace, Name string }

// Identify gives an object that names no namespace that of the release.
func (v *Validator) Identify(object map[string]any) Identity {
	s := newManifest(object)
	identity := Identity{Group: s.api.Group(), Kind: s.api.Kind, Name: s.name}
	crd := v.crdOf(s)
	if !s.api.ClusterScoped() && (crd == nil || !crd.ClusterScoped) {
		identity.Namespace = cmp.Or(fieldpath.As[string](object, "metadata", "namespace"), v.options.Namespace)
	}
	return identity
}
