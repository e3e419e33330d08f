// Package validate gives the Kubernetes API server's verdict on objects, offline.
//
// It speaks in field paths, and knows nothing of the files or templates that the objects
// came from. An object is decoded JSON whose whole numbers are int64, as in the
// Documents of package renderer and in apimachinery's Unstructured.
package validate

import (
	"cmp"
	"slices"

	"helm-validate/internal/base/once"
	"helm-validate/validate/internal/catalog"
	"helm-validate/validate/internal/schemastore"
)

// Options describe the cluster, and how objects reach it.
type Options struct {
	// KubeVersion is the newest embedded version if zero.
	KubeVersion KubeVersion
	// APIVersions are served besides that version's defaults, as group/version or group/version/Kind.
	APIVersions []string
	// OnlyAPIVersions says that APIVersions is all that the cluster serves.
	OnlyAPIVersions bool
	// Namespace is that of objects which name none.
	Namespace string
	// ServerSideApply, which Helm 4 uses, refuses lists that repeat a key.
	ServerSideApply bool
	// SchemaLocations are searched for the JSON Schemas of custom resources that have no
	// CRD. They are paths or URLs in the form that kubeconform takes.
	SchemaLocations []string
	// Catalog says how the built-in catalog of custom kinds is used.
	Catalog CatalogUse
	// RequireSchemas makes an object that cannot be checked an error.
	RequireSchemas bool
}

// A Validator is safe for concurrent use. Kubernetes' feature gates are global, so
// validators of different versions take turns.
type Validator struct {
	options Options
	minor   int
	crds    map[groupKind]*definition
	// findCRD, if set, is asked for the kinds that crds lacks.
	findCRD  func(groupKind) *definition
	schemas  *schemastore.Store
	standIns *once.PerKey[standIn, *customKind]
}

// New fails only on a schema location that cannot be used.
func New(options Options) (*Validator, error) {
	schemas, err := schemastore.New(options.SchemaLocations)
	if err != nil {
		return nil, err
	}
	options.Namespace = cmp.Or(options.Namespace, "default")
	return (&Validator{options: options, schemas: schemas, standIns: &once.PerKey[standIn, *customKind]{}}).For(options.KubeVersion), nil
}

// For returns the same validator for another version of Kubernetes.
func (v *Validator) For(version KubeVersion) *Validator {
	other := *v
	other.options.KubeVersion, other.minor = version, version.number()
	return &other
}

// Check returns all that is wrong with creating an object, in the order of the paths.
// The error is that of a schema location.
func (v *Validator) Check(object map[string]any) ([]Problem, error) {
	s := newManifest(object)
	problems, err := v.check(s)
	if v.minor > catalog.Newest {
		allowForNewerVersion(problems)
	}
	return tidy(problems), err
}

func (v *Validator) check(s manifest) ([]Problem, error) {
	if problems := s.checkIdentity(); problems != nil {
		return problems, nil
	}
	if schema := s.api.Schema(v.minor); schema != nil && v.serves(s.api) {
		return slices.Concat(v.checkDeprecation(s), v.checkBuiltin(s, schema)), nil
	}
	if crd := v.crdOf(s); crd != nil {
		return v.checkCustom(s, crd), nil
	}
	if (v.options.OnlyAPIVersions || catalog.BuiltinGroup(s.api.Group())) && !v.serves(s.api) {
		return []Problem{v.notServed(s)}, nil
	}
	in, err := v.standInFor(s.api)
	if in.located != nil {
		return v.checkLocated(s, in), nil
	} else if !in.inCatalog() {
		return slices.Concat(v.checkDeprecation(s), []Problem{v.unchecked(s, v.whyNoSchema(s.api))}, v.checkObjectMeta(s)), err
	}
	kind, err := v.compileStandIn(in)
	if err != nil {
		return nil, err
	}
	return v.checkByCatalog(s, in.listed, kind), nil
}
