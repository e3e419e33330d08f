package validate

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/spelling"
	"helm-validate/validate/internal/catalog"
)

// checkObjectMeta judges the one part that all kinds share.
func (v *Validator) checkObjectMeta(s manifest) []Problem {
	kind, err := v.compileStandIn(standIn{api: s.api, minor: catalog.Nearest(v.minor)})
	if err != nil {
		return nil
	}
	return allowForOtherUses(s, v.checkKind(s, kind))
}

// allowForOtherUses drops what is wrong with a name only if the kind has a CRD, when that is in
// doubt. A document with no metadata may be the file of some tool, and a group that is served
// by code of its own can allow names such as system:admin.
func allowForOtherUses(s manifest, problems []Problem) []Problem {
	_, hasMetadata := s.object["metadata"]
	ownServer := catalog.BuiltinGroup(s.api.Group()) || strings.HasSuffix(s.api.Group(), ".openshift.io")
	return slices.DeleteFunc(problems, func(p Problem) bool {
		return slices.Equal(p.Path, namePath) && (!hasMetadata || ownServer && p.Rule == InvalidValue)
	})
}

func (v *Validator) unchecked(s manifest, reason string) Problem {
	p := Problem{
		Rule: Unchecked, Warning: !v.options.RequireSchemas, Path: kindPath,
		Message: fmt.Sprintf("%s was not checked: %s", s, reason),
		Hint:    "name its CRD with --crds, or a catalog of schemas with --schema-location",
	}
	if builtin, exists := s.api.Replacement(v.minor); exists && spelling.IsSlip(s.api.Version, builtin.Version) {
		p.Path = apiVersionPath
		return p.suggestingIf(builtin.Version, isOtherSpelling(s.api.Version, builtin.Version))
	}
	return p.suggestingAmong(s.api.Kind, slices.Values(v.kindsOfGroup(s.api)))
}
