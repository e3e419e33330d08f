package validate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/utils/lru"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

var crdAPI = catalog.API{Version: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}

// A definition is a parsed CRD. Each of its versions is compiled when an object of that version is first checked.
type definition struct {
	crdspec.Spec
	name   string
	served map[string]servedVersion
}

type servedVersion struct {
	crdspec.Version
	compile func() (*customKind, error)
}

// kindIn returns the compiled kind for an API version. It returns nil if that version is not served or does not
// compile, or if d is nil.
func (d *definition) kindIn(apiVersion string) *customKind {
	if d == nil || d.served[apiVersion].compile == nil {
		return nil
	}
	kind, _ := d.served[apiVersion].compile() // Check reports the error
	return kind
}

// A customKind is one compiled version of a CRD.
type customKind struct {
	*apiserver.CustomKind
	// shape returns a schema with the kind's fields and their types. The schema is built on first use, because it is
	// only needed to explain a problem.
	shape func() *catalog.Schema
}

func compileCRD(server apiserver.Server, version string, crd map[string]any) (*customKind, error) {
	kind, err := apiserver.Custom(server, crd, version)
	if err != nil {
		return nil, err
	}
	shape := sync.OnceValue(func() *catalog.Schema { return catalog.FromCRD(kind.Schema, server.Minor) })
	return &customKind{kind, shape}, nil
}

// compiledCRDs caches the most recently compiled CRD versions, because the releases of one repository are usually
// checked against the same CRDs.
var compiledCRDs = lru.New(128)

// compileOnce is compileCRD with a cache.
func compileOnce(server apiserver.Server, version string, crd map[string]any) (*customKind, error) {
	key := fieldpath.Hash([]any{server, version, crd})
	if kind, isCompiled := compiledCRDs.Get(key); isCompiled {
		return kind.(*customKind), nil
	}
	kind, err := compileCRD(server, version, crd)
	if err == nil {
		compiledCRDs.Add(key, kind)
	}
	return kind, err
}

// WithCRDs returns a validator that also knows the CustomResourceDefinitions among the
// objects. A later definition of a kind replaces an earlier one.
func (v *Validator) WithCRDs(objects ...map[string]any) *Validator {
	other := *v
	other.crds = map[groupKind]*definition{}
	maps.Copy(other.crds, v.crds)
	for _, object := range objects {
		if m := newManifest(object); m.api == crdAPI {
			d := v.define(m)
			other.crds[groupKind{d.Group, d.Kind}] = d
		}
	}
	return &other
}

// WithCRDSearch returns a validator that calls search once for each custom kind whose CRD it does not know. search
// returns a CustomResourceDefinition, or nil.
func (v *Validator) WithCRDSearch(search func(group, kind string) map[string]any) *Validator {
	var found once.PerKey[groupKind, *definition]
	other := *v
	other.findCRD = func(wanted groupKind) *definition {
		return found.Get(wanted, func() *definition {
			if crd := search(wanted.group, wanted.kind); crd != nil {
				return v.define(newManifest(crd))
			}
			return nil
		})
	}
	return &other
}

// crdOf returns the CRD of an object's kind, or nil.
func (v *Validator) crdOf(m manifest) *definition {
	crd := v.crds[m.groupKind()]
	if crd == nil && v.findCRD != nil && m.api.Kind != "" && !catalog.BuiltinGroup(m.api.Group()) {
		return v.findCRD(m.groupKind())
	}
	return crd
}

func (v *Validator) define(crd manifest) *definition {
	d := &definition{crdspec.Read(crd.object), crd.name, map[string]servedVersion{}}
	for _, version := range d.Served {
		d.served[version.APIVersion] = servedVersion{version, sync.OnceValues(func() (*customKind, error) {
			return compileOnce(v.server, version.Name, crd.object)
		})}
	}
	return d
}

func (v *Validator) checkCustom(m manifest, crd *definition) []Problem {
	version, served := crd.served[m.api.Version]
	if !served {
		choices := slices.Sorted(maps.Keys(crd.served))
		p := Problem{Rule: UnknownAPI, Path: apiVersionPath,
			Message: fmt.Sprintf("the CRD %s does not serve %s", crd.name, m.api.Version)}
		if len(choices) > 0 {
			// Only a typo is safe to fix, since a field may mean something else in another version.
			p.Certain = len(choices) == 1 && isVersionTypo(m.api.Version, choices[0])
			p.Suggestion, p.Message = choices[0], p.Message+"; use "+strings.Join(choices, " or ")
		}
		return []Problem{p}
	}
	kind, err := version.compile()
	if err != nil {
		reason := fmt.Sprintf("the CRD %s cannot be used: %v", crd.name, err)
		return append(v.checkObjectMeta(m), v.unchecked(m, reason).withHint(""))
	}
	problems := v.checkKind(m, kind)
	if version.Deprecated {
		warning := cmp.Or(version.DeprecationWarning, "its CRD marks this version as deprecated")
		problems = append(problems, Problem{Rule: DeprecatedAPI, Warning: true, Path: apiVersionPath,
			Message: fmt.Sprintf("%s is deprecated: %s", m.fullKind(), warning)})
	}
	return problems
}

// checkKind validates a custom resource with the server's own code.
func (v *Validator) checkKind(m manifest, kind *customKind) []Problem {
	return v.createOnce(m, kind, func() []Problem { return v.createCustom(m, kind) })
}

func (v *Validator) createCustom(m manifest, kind *customKind) []Problem {
	draft := v.decodeMetadata(m)
	for _, name := range kind.UnknownFields(draft.object) {
		path := m.resolve(name, nil)
		parent := cmp.Or(kind.shape().At(path.Parent()), &catalog.Schema{})
		meant, certain := spelling.Suggest(path.Field(), maps.Keys(parent.Properties))
		p := m.unknown(path)
		p.Exists, p.Hint = m.whereNearby(path, kind.shape())
		if m.mayRename(p, meant) {
			p = p.suggest(meant, certain)
		}
		draft.problems = append(draft.problems, p)
		draft.touched = append(draft.touched, path, path.Parent().Child(meant))
	}
	refused := m.explain(kind.Create(v.server, draft.object), nil)
	v.suggestUnits(m, kind, draft.object, refused)
	return withoutConsequences(m, slices.Concat(draft.problems, draft.withoutSideEffects(refused)))
}

// decodeMetadata decodes only the metadata, whose schema is the same for all kinds.
func (v *Validator) decodeMetadata(m manifest) *draft {
	return v.decode(m, catalog.Definition("meta.v1.ObjectMeta", v.minor), metadataPath)
}

// shapeOf returns the fields of an object's kind, built-in or custom, or nil if they are not known.
func (v *Validator) shapeOf(m manifest) *catalog.Schema {
	if schema := m.api.Schema(v.minor); schema != nil || m.checkIdentity() != nil {
		return schema
	}
	var kind *customKind
	if crd := v.crdOf(m); crd != nil {
		kind = crd.kindIn(m.api.Version)
	} else if in, _ := v.syntheticCRDFor(m.api); in.located != nil || in.inCatalog() {
		kind, _ = v.compileSynthetic(in)
	}
	if kind == nil {
		return nil // Check reports the reason
	}
	return kind.shape()
}
