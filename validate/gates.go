package validate

import (
	"fmt"

	"helm-validate/internal/base/rule"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// FeatureGates maps the names of the API server's feature gates to whether they are enabled.
type FeatureGates map[string]bool

// CheckNames returns an error if Kubernetes has no feature gate with one of the names.
func (g FeatureGates) CheckNames() error { return apiserver.CheckGateNames(g) }

// Changed returns the gates that differ from their defaults in a version of Kubernetes. It omits those that the
// version does not have or has locked.
func (g FeatureGates) Changed(version KubeVersion) FeatureGates { return g.server(version).Gates() }

func (g FeatureGates) server(version KubeVersion) apiserver.Server {
	return apiserver.NewServer(catalog.Nearest(version.number()), g)
}

// checkDropped returns a warning for each field that the server drops because its feature gate is disabled.
func (v *Validator) checkDropped(m manifest, kind *apiserver.Kind, object map[string]any, dropped []Path) []Problem {
	var problems []Problem
	for _, path := range dropped {
		if hasNoEffect(path.Field(), path.At(object)) {
			continue
		}
		if gate := kind.GateOf(v.server, object, path); gate != "" {
			problems = append(problems, Problem{
				Rule: rule.DisabledFeature, Warning: true, Path: path, AtKey: true,
				Message: fmt.Sprintf("Kubernetes %s drops %s from %s, because the feature gate %s is disabled",
					minorVersion(v.minor), shortPath(path), m, gate),
				Hint: "if your cluster enables it, pass --feature-gates " + gate + "=true",
			})
		}
	}
	return problems
}

// hasNoEffect reports whether a field's value means the same as leaving the field out.
func hasNoEffect(field string, value any) bool {
	return isEmpty(value) || value == "" || field == "hostUsers" && value == true
}
