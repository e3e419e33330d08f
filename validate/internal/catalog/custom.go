package catalog

import (
	_ "embed"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"
)

//go:generate go run helm-validate/scripts/generate-catalog

var (
	//go:embed custom_kinds.tsv
	customKindsText string
	//go:embed custom_schemas.tsv
	customSchemasText string
)

// A Custom is one version of a custom resource kind, as defined by one release of the project that owns it.
type Custom struct {
	API
	// Project is a name such as "cert-manager", and Release is its version, such as "v1.21.3".
	Project, Release string
	// Scope is Namespaced or Cluster.
	Scope string
	// Deprecated is set if the CRD marks this API version as deprecated, and Retired if the project's
	// release no longer serves it.
	Deprecated, Retired bool

	subresources, schema string
}

// CustomVersions returns the API versions of a kind, or nil if the catalog does not have the kind.
//
// installed maps a project's name to the release that the cluster runs. The result comes from the newest embedded
// release that is not newer than the installed one. If all are newer, it comes from the oldest. If the project is
// not in installed, the result comes from the newest embedded release.
func CustomVersions(group, kind string, installed map[string]string) []Custom {
	var versions []Custom
	for line := range linesWithPrefix(customKindsText, group+"/"+kind+"\t") {
		r := strings.Split(line, "\t")
		c := Custom{
			API:          API{group + "/" + r[0], kind},
			Project:      r[1],
			Release:      r[2],
			Scope:        r[3],
			Deprecated:   r[4] == "deprecated",
			Retired:      r[4] == "retired",
			subresources: r[5],
			schema:       r[6],
		}
		if versions != nil && versions[0].Release != c.Release { // the rows are in the order of the releases
			if c.CompareRelease(installed[c.Project]) > 0 {
				break
			}
			versions = nil
		}
		versions = append(versions, c)
	}
	return versions
}

// Source returns the project and its release, such as "cert-manager v1.21.3".
func (c Custom) Source() string { return c.Project + " " + c.Release }

// CompareRelease returns +1 if c.Release has a higher major or minor version than another release of the
// project, and -1 if it has a lower one. It returns 0 if they are equal, or if either is not a version.
func (c Custom) CompareRelease(other string) int {
	ours, errOurs := version.ParseGeneric(c.Release)
	theirs, errTheirs := version.ParseGeneric(other)
	if errOurs != nil || errTheirs != nil {
		return 0
	}
	return slices.Compare(ours.Components()[:2], theirs.Components()[:2])
}

// outdated lists the projects whose current release is probably newer than the one in the catalog.
var outdated = []string{
	"Argo Workflows", "External Secrets", "Grafana Operator", "Kueue", "OpenShift API", "Rook",
	"Secrets Store CSI Driver", "VictoriaMetrics Operator",
}

// MayLackFields reports whether the catalog's schema may lack fields that the cluster accepts, because the cluster
// probably runs a newer release of the project. installed is that release, or "" if it is unknown.
func (c Custom) MayLackFields(installed string) bool {
	return c.CompareRelease(installed) < 0 || installed == "" && slices.Contains(outdated, c.Project)
}

// CustomKinds returns the sorted names of the catalog's custom kinds in an API group.
func CustomKinds(group string) []string {
	var kinds []string
	for line := range linesWithPrefix(customKindsText, group+"/") {
		kind, _, _ := strings.Cut(line, "\t")
		kinds = append(kinds, kind)
	}
	return slices.Compact(kinds)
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
		for shared := range linesWithPrefix(customSchemasText, name+"\t") {
			expand(to, shared)
		}
	}
}

func decodeEmbedded(text string) (object map[string]any) {
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		panic("embedded custom kind: " + err.Error())
	}
	return object
}
