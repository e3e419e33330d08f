package validate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
	"helm-validate/validate/internal/schemastore"
)

// A syntheticCRD describes a CRD that is made up for a kind that has none, so that the server's own code can
// validate its objects. The schema comes from a schema location or from the catalog. With neither, the CRD allows
// any content, and only the metadata is validated.
type syntheticCRD struct {
	api     catalog.API
	located *schemastore.Schema
	listed  catalog.Custom
	server  apiserver.Server
}

// syntheticCRDFor finds the best available schema for a kind. It fails if a schema location cannot be read.
func (v *Validator) syntheticCRDFor(api catalog.API) (syntheticCRD, error) {
	in := syntheticCRD{api: api, server: v.server}
	var err error
	in.located, err = v.schemas.Find(v.options.KubeVersion.schemaFolder(), api.Version, api.Kind)
	if in.located != nil || err != nil {
		return in, err
	}
	for _, version := range v.catalogVersions(api) {
		if version.API == api {
			in.listed = version
		}
	}
	return in, nil
}

func (in syntheticCRD) inCatalog() bool { return in.listed.Project != "" }

// embeddedKinds caches the compiled synthetic CRDs whose schema does not come from a schema location. All
// validators can share those.
var embeddedKinds once.PerKey[syntheticCRD, *customKind]

// compileSynthetic compiles a synthetic CRD once. It fails if the schema comes from a schema location and uses
// something that CRDs do not support.
func (v *Validator) compileSynthetic(in syntheticCRD) (*customKind, error) {
	cache := &embeddedKinds
	if in.located != nil {
		cache = v.locatedKinds
	}
	return cache.Do(in, func() (*customKind, error) {
		schema := map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}
		var subresources map[string]any
		if in.inCatalog() {
			schema, subresources = in.listed.OpenAPI(), in.listed.Subresources()
		} else if in.located != nil {
			var err error
			if schema, err = in.located.OpenAPI(); err != nil {
				return nil, err
			}
		}
		spec := crdspec.Spec{Group: in.api.Group(), Kind: in.api.Kind, ClusterScoped: in.listed.Scope == "Cluster"}
		version := path.Base(in.api.Version)
		return compileCRD(in.server, version, spec.Build(version, schema, subresources))
	})
}

// checkObjectMeta validates only the metadata, whose rules are the same for all custom kinds.
func (v *Validator) checkObjectMeta(m manifest) []Problem {
	kind, err := v.compileSynthetic(syntheticCRD{api: m.api, server: v.server})
	if err != nil {
		return nil
	}
	return withoutDoubtfulNames(m, v.checkKind(m, kind))
}

// withoutDoubtfulNames drops the errors about metadata.name if the object may not be a custom resource at all. A
// document with no metadata may be some tool's configuration file, and an API group that an aggregated API server
// serves can allow names such as system:admin.
func withoutDoubtfulNames(m manifest, problems []Problem) []Problem {
	_, hasMetadata := m.object["metadata"]
	ownServer := catalog.BuiltinGroup(m.api.Group()) || strings.HasSuffix(m.api.Group(), ".openshift.io")
	return slices.DeleteFunc(problems, func(p Problem) bool {
		return slices.Equal(p.Path, namePath) && (!hasMetadata || ownServer && p.Rule == InvalidValue)
	})
}

func (v *Validator) unchecked(m manifest, reason string) Problem {
	p := Problem{
		Rule: Unchecked, Warning: !v.options.RequireSchemas, Path: kindPath,
		Message: fmt.Sprintf("%s was not checked: %s", m, reason),
		Hint:    "name its CRD with --crds, or a catalog of schemas with --schema-location",
	}
	if builtin, exists := m.api.Replacement(v.minor); exists && spelling.IsSimilar(m.api.Version, builtin.Version) {
		p.Path = apiVersionPath
		return p.suggest(builtin.Version, isVersionTypo(m.api.Version, builtin.Version))
	}
	return p.suggestNearest(m.api.Kind, slices.Values(v.kindsOfGroup(m.api)))
}
