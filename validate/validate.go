// Package validate predicts, offline, whether the Kubernetes API server accepts an object.
//
// It reports problems by field path, and knows nothing about the files or templates that objects come from. An
// object is decoded JSON whose whole numbers are int64, as in the Documents of package renderer and in
// apimachinery's Unstructured.
package validate

import (
	"cmp"
	"slices"

	"helm-validate/internal/base/once"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
	"helm-validate/validate/internal/schemastore"
)

// Options describe the cluster, and how objects reach it.
type Options struct {
	// KubeVersion is the cluster's version of Kubernetes. The zero value means the newest embedded version.
	KubeVersion KubeVersion
	// APIVersions lists the APIs served in addition to the defaults, as group/version or group/version/Kind.
	APIVersions []string
	// OnlyAPIVersions, if set, means that the cluster serves only the APIs in APIVersions.
	OnlyAPIVersions bool
	// FeatureGates overrides the defaults of KubeVersion. A gate that only later versions have is ignored.
	FeatureGates FeatureGates
	// Namespace is the default for objects that do not name one.
	Namespace string
	// ServerSideApply is set if objects are sent by server-side apply, as Helm 4 does by default.
	ServerSideApply bool
	// SchemaLocations are searched for the JSON Schemas of custom resources that have no
	// CRD. They are paths or URLs in the form that kubeconform takes.
	SchemaLocations []string
	// Catalog says whether problems found with the built-in schemas of popular custom resources are errors or
	// warnings. By default those schemas are not used.
	Catalog CatalogUse
	// ProjectReleases maps the name of a project in the catalog, such as "Flux", to the release that the cluster
	// runs, such as "v2.8". For any other project, the catalog's newest release is used.
	ProjectReleases map[string]string
	// RequireSchemas, if set, reports an object whose kind has no CRD or schema as an error instead of a warning.
	RequireSchemas bool
}

// A Validator checks objects against one cluster. It is safe for concurrent use, but validators for different
// versions or feature gates wait for each other, because Kubernetes' feature gates are global.
type Validator struct {
	options Options
	minor   int
	server  apiserver.Server
	crds    map[groupKind]*definition
	// findCRD, if set, is called to find the CRD of a kind that is not in crds.
	findCRD      func(groupKind) *definition
	schemas      *schemastore.Store
	locatedKinds *once.PerKey[syntheticCRD, *customKind]
}

// New returns a validator. It fails only if a schema location or a feature gate is invalid.
func New(options Options) (*Validator, error) {
	schemas, err := schemastore.New(options.SchemaLocations)
	gates, minor := options.FeatureGates, catalog.Nearest(options.KubeVersion.number())
	err = cmp.Or(err, gates.CheckNames(), apiserver.CheckLockedGates(minor, gates))
	if err != nil {
		return nil, err
	}
	options.Namespace = cmp.Or(options.Namespace, "default")
	v := &Validator{options: options, schemas: schemas, locatedKinds: &once.PerKey[syntheticCRD, *customKind]{}}
	return v.WithKubeVersion(options.KubeVersion), nil
}

// WithKubeVersion returns the same validator for another version of Kubernetes.
func (v *Validator) WithKubeVersion(version KubeVersion) *Validator {
	other := *v
	other.options.KubeVersion, other.minor = version, version.number()
	other.server = v.options.FeatureGates.server(version)
	return &other
}

// Check returns the problems of creating an object, sorted by path. It fails only if a schema location cannot be read.
func (v *Validator) Check(object map[string]any) ([]Problem, error) {
	m := newManifest(object)
	problems, err := v.check(m)
	if v.minor > catalog.Newest {
		allowForNewerVersion(problems)
	}
	return sortAndMerge(problems), err
}

func (v *Validator) check(m manifest) ([]Problem, error) {
	if problems := m.checkIdentity(); problems != nil {
		return problems, nil
	}
	if schema := m.api.Schema(v.minor); schema != nil && v.serves(m.api) {
		problems := v.createOnce(m, nil, func() []Problem { return v.checkBuiltin(m, schema) })
		return slices.Concat(v.checkDeprecation(m), problems), nil
	}
	if crd := v.crdOf(m); crd != nil {
		return v.checkCustom(m, crd), nil
	}
	if (v.options.OnlyAPIVersions || catalog.BuiltinGroup(m.api.Group())) && !v.serves(m.api) {
		return []Problem{v.notServed(m)}, nil
	}
	in, err := v.syntheticCRDFor(m.api)
	if in.located != nil {
		return v.checkLocated(m, in), nil
	} else if !in.inCatalog() {
		unchecked := v.unchecked(m, v.whyNoSchema(m.api))
		return slices.Concat(v.checkDeprecation(m), []Problem{unchecked}, v.checkObjectMeta(m)), err
	}
	kind, err := v.compileSynthetic(in)
	if err != nil {
		return nil, err
	}
	return v.checkByCatalog(m, in.listed, kind), nil
}
