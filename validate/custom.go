package validate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

var crdAPI = catalog.API{Version: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}

// A definition is a CRD. Its versions are compiled when a resource first needs them.
type definition struct {
	manifest
	served map[string]servedVersion
}

type servedVersion struct {
	compile     func() (*apiserver.CustomKind, error)
	deprecation string
}

// WithCRDs returns a validator that also knows the CustomResourceDefinitions among the
// objects. A later definition of a kind replaces an earlier one.
func (v *Validator) WithCRDs(objects ...map[string]any) *Validator {
	other := *v
	other.crds = map[groupKind]*definition{}
	maps.Copy(other.crds, v.crds)
	for _, object := range objects {
		if s := newManifest(object); s.api == crdAPI {
			defined := groupKind{fieldpath.As[string](object, "spec", "group"), fieldpath.As[string](object, "spec", "names", "kind")}
			other.crds[defined] = v.define(s)
		}
	}
	return &other
}

func (v *Validator) define(crd manifest) *definition {
	d := &definition{crd, map[string]servedVersion{}}
	for _, entry := range fieldpath.As[[]any](crd.object, "spec", "versions") {
		name := fieldpath.As[string](entry, "name")
		version := servedVersion{compile: sync.OnceValues(func() (*apiserver.CustomKind, error) {
			return apiserver.Custom(catalog.Nearest(v.minor), crd.object, name)
		})}
		if fieldpath.As[bool](entry, "deprecated") {
			version.deprecation = cmp.Or(fieldpath.As[string](entry, "deprecationWarning"), "its CRD says so")
		}
		if fieldpath.As[bool](entry, "served") {
			d.served[fieldpath.As[string](crd.object, "spec", "group")+"/"+name] = version
		}
	}
	return d
}

func (v *Validator) checkCustom(s manifest, crd *definition) []Problem {
	version, served := crd.served[s.api.Version]
	if !served {
		choices := slices.Sorted(maps.Keys(crd.served))
		p := Problem{Rule: UnknownAPI, Path: apiVersionPath,
			Message: fmt.Sprintf("the CRD %s does not serve %s", crd.name, s.api.Version)}
		if len(choices) > 0 {
			p.Suggestion, p.Message = choices[0], p.Message+"; use "+strings.Join(choices, " or ")
		}
		return []Problem{p}
	}
	kind, err := version.compile()
	if err != nil {
		return []Problem{v.unchecked(s, fmt.Sprintf("the CRD %s cannot be used: %v", crd.name, err)).hinting("")}
	}
	draft := v.decodeMetadata(s)
	for _, name := range kind.UnknownFields(draft.object) {
		path := s.resolve(name, nil)
		meant := spelling.Nearest(path.Field(), maps.Keys(propertiesAt(kind.Schema, path.Parent())))
		draft.problems = append(draft.problems, s.unknown(path).suggesting(meant))
		draft.touched = append(draft.touched, path, path.Parent().Child(meant))
	}
	problems := slices.Concat(draft.problems, draft.independent(s.explain(kind.Create(catalog.Nearest(v.minor), draft.object), nil)))
	if version.deprecation != "" {
		problems = append(problems, Problem{Rule: DeprecatedAPI, Warning: true, Path: apiVersionPath,
			Message: fmt.Sprintf("%s %s is deprecated: %s", s.api.Version, s.api.Kind, version.deprecation)})
	}
	return withoutConsequences(s, problems)
}

// decodeMetadata checks the one part that all kinds share.
func (v *Validator) decodeMetadata(s manifest) *draft {
	return v.decode(s, catalog.Definition("meta.v1.ObjectMeta", v.minor), fieldpath.New("metadata"))
}

func propertiesAt(schema *structuralschema.Structural, path Path) map[string]structuralschema.Structural {
	for _, step := range path {
		property, named := schema.Properties[step.Key]
		switch {
		case step.InList:
			schema = schema.Items
		case !named && schema.AdditionalProperties != nil:
			schema = schema.AdditionalProperties.Structural
		default:
			schema = &property
		}
		if schema == nil {
			return nil
		}
	}
	return schema.Properties
}
