package validate

import (
	"slices"

	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// endpoint returns the server's code for a kind, or nil.
func (v *Validator) endpoint(s manifest) *apiserver.Kind {
	if crd := v.crdOf(s); crd != nil {
		if version, served := crd.served[s.api.Version]; served {
			if kind, err := version.compile(); err == nil {
				return &kind.Kind
			}
		}
	}
	return apiserver.Builtin(s.api.Version, s.api.Kind)
}

const alreadyThere = " (the server allows this only in an object that already has it)"

// checkExisting is Check for an object that may exist already, just as it is. The server
// spares such an object some rules, whose errors are then warnings.
func (v *Validator) checkExisting(object map[string]any) ([]Problem, error) {
	problems, err := v.Check(object)
	s := newManifest(object)
	kind := v.endpoint(s)
	if kind == nil || !slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning }) {
		return problems, err
	}
	minor, schema := catalog.Nearest(v.minor), s.api.Schema(v.minor)
	refused, stillRefused := s.explain(kind.Create(minor, object), schema), s.explain(kind.UpdateUnchanged(minor, object), schema)
	for i, p := range problems {
		same := func(other Problem) bool { return slices.Equal(other.Path, p.Path) }
		if !p.Warning && !slices.Equal(p.Path, namePath) && slices.ContainsFunc(refused, same) && !slices.ContainsFunc(stillRefused, same) {
			problems[i].Warning = true
			problems[i].Message += alreadyThere
		}
	}
	return problems, err
}
