package validate

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/validate/internal/catalog"
)

// A CatalogUse says what becomes of the findings of the built-in catalog, which knows the
// custom kinds of common projects. It is asked last, after the CRDs and the schema locations.
type CatalogUse string

// The zero value leaves the catalog aside, as CatalogOff does.
const (
	CatalogOff     CatalogUse = "off"
	CatalogWarning CatalogUse = "warning"
	CatalogError   CatalogUse = "error"
)

func (v *Validator) usesCatalog() bool {
	return v.options.Catalog == CatalogWarning || v.options.Catalog == CatalogError
}

func (v *Validator) catalogVersions(api catalog.API) []catalog.Custom {
	if !v.usesCatalog() {
		return nil
	}
	return catalog.CustomVersions(api.Group(), api.Kind)
}

// checkByCatalog names the project's release in each problem, as the cluster may run another.
func (v *Validator) checkByCatalog(s manifest, entry catalog.Custom, kind *customKind) []Problem {
	problems := v.checkKind(s, kind)
	if entry.Retired {
		problems = append(problems, Problem{Rule: RemovedAPI, Path: apiVersionPath,
			Message: fmt.Sprintf("%s %s is no longer served%s", s.api.Version, s.api.Kind, v.servedInstead(s.api))})
	} else if entry.Deprecated {
		problems = append(problems, Problem{Rule: DeprecatedAPI, Warning: true, Path: apiVersionPath,
			Message: fmt.Sprintf("%s %s is deprecated%s", s.api.Version, s.api.Kind, v.servedInstead(s.api))})
	}
	problems = tidy(problems)
	for i := range problems {
		if p := &problems[i]; !p.Path.Within(metadataPath) { // which is the same in every release
			p.Message += " (as of " + entry.Project + ")"
			if !p.Warning {
				p.RefusedAsOf, p.Warning = entry.Project, v.options.Catalog == CatalogWarning
			}
		}
	}
	return problems
}

func (v *Validator) servedInstead(api catalog.API) string {
	var served []string
	for _, version := range v.catalogVersions(api) {
		if !version.Retired && !version.Deprecated {
			served = append(served, version.Version)
		}
	}
	if served == nil {
		return ""
	}
	return "; use " + strings.Join(served, " or ")
}

// whyNoSchema tells a kind that nothing knows from one that the catalog has in other versions.
func (v *Validator) whyNoSchema(api catalog.API) string {
	reason := "there is no CRD or schema for " + api.Version
	if versions := v.catalogVersions(api); versions != nil {
		reason += ", which " + versions[0].Project + " does not have" + v.servedInstead(api)
	}
	return reason
}

// kindsOfGroup lists the other kinds that are known in the group of an API.
func (v *Validator) kindsOfGroup(api catalog.API) (kinds []string) {
	if v.usesCatalog() {
		kinds = catalog.CustomKinds(api.Group())
	}
	for defined := range v.crds {
		if defined.group == api.Group() {
			kinds = append(kinds, defined.kind)
		}
	}
	if slices.Contains(kinds, api.Kind) {
		return nil // the kind is spelt right
	}
	return kinds
}
