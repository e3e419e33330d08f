package validate

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/validate/internal/catalog"
)

// A CatalogUse sets the severity of problems found with the built-in catalog, which has the schemas of popular
// custom resources. The catalog is used only for kinds that have no CRD and no schema in a schema location.
type CatalogUse string

// The zero value means the same as CatalogOff.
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
	return catalog.CustomVersions(api.Group(), api.Kind, v.options.ProjectReleases)
}

// checkByCatalog checks a custom resource against the catalog. Each problem names the version of the project, such
// as cert-manager, that the schema is from, because the cluster may run a different version. If the cluster is known
// to run a different version, those problems are only warnings.
func (v *Validator) checkByCatalog(s manifest, entry catalog.Custom, kind *customKind) []Problem {
	problems := v.checkKind(s, kind)
	installed := v.options.ProjectReleases[entry.Project]
	comparison := entry.CompareRelease(installed)
	switch {
	case comparison > 0: // the cluster runs an older version of the project, which may still serve this API
	case entry.Retired:
		problems = append(problems, Problem{Rule: RemovedAPI, Path: apiVersionPath,
			Message: fmt.Sprintf("%s is no longer served%s", s.fullKind(), v.servedInstead(s.api))})
	case entry.Deprecated && installed != "": // otherwise the cluster may not have the newer API yet
		problems = append(problems, Problem{Rule: DeprecatedAPI, Warning: true, Path: apiVersionPath,
			Message: fmt.Sprintf("%s is deprecated%s", s.fullKind(), v.servedInstead(s.api))})
	}
	if entry.MayLackFields(installed) {
		problems = slices.DeleteFunc(problems, mayBeNewField)
	}
	problems = sortAndMerge(problems)
	source := entry.Source()
	if comparison != 0 {
		source += "; the cluster runs " + installed
	}
	for i := range problems {
		if p := &problems[i]; !p.Path.Within(metadataPath) { // metadata does not depend on the project
			if installed == "" && mayBeNewField(*p) {
				p.Hint = "if a newer release has this field, name its CRD with --crds"
			}
			p.Message += " (as of " + source + ")"
			if !p.Warning {
				p.RefusedAsOf = source
				p.Warning = v.options.Catalog == CatalogWarning || comparison != 0
			}
		}
	}
	return problems
}

// mayBeNewField reports whether a problem is an unknown field that looks neither misspelled nor misplaced.
func mayBeNewField(p Problem) bool {
	return p.Rule == UnknownField && p.Hint == "" && !p.Path.Within(metadataPath)
}

// servedInstead returns the end of a message that recommends the kind's current versions, or "".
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

// whyNoSchema returns the reason why a kind is unchecked, and mentions any other API versions of the kind
// that the catalog has.
func (v *Validator) whyNoSchema(api catalog.API) string {
	reason := "there is no CRD or schema for " + api.Version
	if versions := v.catalogVersions(api); versions != nil {
		reason += ", which " + versions[0].Source() + " does not have" + v.servedInstead(api)
	}
	return reason
}

// kindsOfGroup returns the known kinds of an API's group, as candidates for a typo. It returns nil if the API's own
// kind is among them.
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
		return nil
	}
	return kinds
}
