package catalog

import (
	_ "embed"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
)

//go:generate go -C ../../../scripts/generate-catalog run .

var (
	//go:embed custom_kinds.tsv
	customKindsText string
	//go:embed custom_schemas.tsv
	customSchemasText string

	customKindRows   = indexed(&customKindsText)
	customSchemaRows = indexed(&customSchemasText)
)

// A Custom is one version of a custom resource kind, as defined by one release of the project that owns it.
type Custom struct {
	API
	// Project is the project's name and release, such as "cert-manager v1.21.3".
	Project string
	// Scope is Namespaced or Cluster.
	Scope string
	// Retired is set for a version that the project still defines, but no longer serves.
	Deprecated, Retired bool

	subresources, schema string
}

// CustomVersions returns the versions of a kind, or none if the catalog does not have it.
func CustomVersions(group, kind string) (versions []Custom) {
	for _, r := range customKindRows()[group+"/"+kind] {
		versions = append(versions, Custom{
			API: API{group + "/" + r[0], kind}, Project: r[1], Scope: r[2],
			Deprecated: r[3] == "deprecated", Retired: r[3] == "retired", subresources: r[4], schema: r[5],
		})
	}
	return versions
}

// CustomKinds returns the sorted names of the catalog's custom kinds in an API group.
func CustomKinds(group string) (kinds []string) {
	for _, name := range slices.Sorted(maps.Keys(customKindRows())) {
		if kind, inGroup := strings.CutPrefix(name, group+"/"); inGroup {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Subresources returns the subresources field of the CRD version.
func (c Custom) Subresources() map[string]any { return decodeEmbedded(c.subresources) }

// OpenAPI returns the openAPIV3Schema field of the CRD version.
func (c Custom) OpenAPI() map[string]any {
	var text strings.Builder
	expand(&text, c.schema)
	return decodeEmbedded(text.String())
}

// expand writes a schema, replacing each $ref with the row of custom_schemas.tsv that it names.
func expand(to *strings.Builder, schema string) {
	for {
		before, reference, found := strings.Cut(schema, `{"$ref":"`)
		to.WriteString(before)
		if !found {
			return
		}
		var name string
		name, schema, _ = strings.Cut(reference, `"}`)
		expand(to, customSchemaRows()[name][0][0])
	}
}

func decodeEmbedded(text string) (object map[string]any) {
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		panic("embedded custom kind: " + err.Error())
	}
	return object
}
