package validate

import (
	"strings"

	"helm-validate/validate/internal/catalog"
	"helm-validate/validate/internal/schemastore"
)

// A standIn is a CRD that we make for a kind that has none, so that the server's own code
// can judge its objects. With neither a schema from a location nor an entry of the catalog,
// it takes any content, and only the metadata is judged.
type standIn struct {
	api     catalog.API
	located *schemastore.Schema
	listed  catalog.Custom
	minor   int
}

// standInFor returns the best that is known of a kind. The error is that of a schema location.
func (v *Validator) standInFor(api catalog.API) (standIn, error) {
	in := standIn{api: api, minor: catalog.Nearest(v.minor)}
	var err error
	if in.located, err = v.schemas.Find(v.options.KubeVersion.schemaFolder(), api.Version, api.Kind); in.located != nil || err != nil {
		return in, err
	}
	for _, version := range v.catalogVersions(api) {
		if version.API == api {
			in.listed = version
		}
	}
	return in, nil
}

func (in standIn) inCatalog() bool { return in.listed.Project != "" }

// compileStandIn fails for a schema from a location that no CRD could have.
func (v *Validator) compileStandIn(in standIn) (*customKind, error) {
	return v.standIns.Do(in, func() (*customKind, error) {
		scope, schema := "Namespaced", map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}
		var subresources map[string]any
		if in.inCatalog() {
			scope, schema, subresources = in.listed.Scope, in.listed.OpenAPI(), in.listed.Subresources()
		} else if in.located != nil {
			var err error
			if schema, err = in.located.OpenAPI(); err != nil {
				return nil, err
			}
		}
		return compileCRD(in.minor, versionName(in.api), standInCRD(in.api, scope, schema, subresources))
	})
}

func standInCRD(api catalog.API, scope string, schema, subresources map[string]any) map[string]any {
	return map[string]any{
		"apiVersion": crdAPI.Version, "kind": crdAPI.Kind,
		"spec": map[string]any{
			"group": api.Group(), "scope": scope, "names": map[string]any{"kind": api.Kind},
			"versions": []any{map[string]any{
				"name": versionName(api), "served": true, "storage": true, "subresources": subresources,
				"schema": map[string]any{"openAPIV3Schema": schema},
			}},
		},
	}
}

func versionName(api catalog.API) string { return strings.TrimPrefix(api.Version, api.Group()+"/") }
