package validate

import (
	"cmp"
	"strings"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
)

// An Identity tells the objects of a cluster apart.
type Identity struct{ Group, Kind, Namespace, Name string }

// Identify gives an object that names no namespace that of the release.
func (v *Validator) Identify(object map[string]any) Identity {
	s := newManifest(object)
	identity := Identity{Group: s.api.Group(), Kind: s.api.Kind, Name: s.name}
	crd := v.crdOf(s)
	if !s.api.ClusterScoped() && (crd == nil || fieldpath.As[string](crd.object, "spec", "scope") != "Cluster") {
		identity.Namespace = cmp.Or(fieldpath.As[string](object, "metadata", "namespace"), v.options.Namespace)
	}
	return identity
}

// Hooks returns the events at which Helm creates an object, or none for an ordinary one.
func Hooks(object map[string]any) []string {
	events, isHook := fieldpath.As[any](object, "metadata", "annotations", annotation.Hook).(string)
	if !isHook {
		return nil
	}
	return strings.Split(strings.ToLower(strings.Join(strings.Fields(events), "")), ",")
}
