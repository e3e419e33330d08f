package validate

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate/internal/catalog"
)

var (
	apiVersionPath = fieldpath.New("apiVersion")
	kindPath       = fieldpath.New("kind")
	namePath       = fieldpath.New("metadata", "name")
)

// checkIdentity reports a missing or malformed apiVersion or kind.
func (m manifest) checkIdentity() []Problem {
	for _, path := range []Path{apiVersionPath, kindPath} {
		switch value := m.object[path.Field()]; {
		case value == nil || value == "":
			if written := spelling.Nearest(path.Field(), maps.Keys(m.object)); written != "" {
				p := m.unknown(fieldpath.New(written))
				return []Problem{p.suggest(path.Field(), spelling.IsTypo(written, path.Field()))}
			}
			return []Problem{m.missing(path, "")}
		case fieldpath.As[string](value) == "":
			return []Problem{m.wrongType(path, "a string")}
		}
	}
	if strings.Count(m.api.Version, "/") > 1 || strings.ContainsAny(m.api.Version, " \n") {
		return []Problem{m.invalid(apiVersionPath, "it must be group/version, or v1")}
	}
	return nil
}

// serves reports whether the cluster serves an API. Options.APIVersions can enable an API that is off by default. A
// group/version listed there enables its kinds only if none of them is on by default, so listing apps/v1 does not
// enable kinds that apps/v1 never had.
func (v *Validator) serves(api catalog.API) bool {
	if listed := slices.Contains(v.options.APIVersions, api.String()); listed || v.options.OnlyAPIVersions {
		return listed
	} else if api.Served(v.minor) {
		return true
	}
	sameVersion := func(other catalog.API) bool { return other.Version == api.Version }
	return slices.Contains(v.options.APIVersions, api.Version) &&
		!slices.ContainsFunc(catalog.Served(v.minor), sameVersion)
}

// notServed returns the problem for an object whose API the cluster does not serve.
func (v *Validator) notServed(m manifest) Problem {
	life := m.api.Lifecycle()
	replacement, replaced := m.api.Replacement(v.minor)
	what := fmt.Sprintf("Kubernetes %s has no %s", minorVersion(v.minor), m.fullKind())
	p := Problem{Rule: UnknownAPI, Path: apiVersionPath, Message: what}
	switch {
	case !catalog.BuiltinGroup(m.api.Group()):
		p.Message = "the cluster has no " + m.fullKind()
		return p.withHint("install its CRD first")
	case life.Removed != 0 && life.Removed <= v.minor:
		p.Rule, p.Message = RemovedAPI, what+": it was removed in "+minorVersion(life.Removed)
		if !replaced {
			p.Message += ", and nothing replaces it"
		}
	case life.Introduced > v.minor:
		p.Message += ": it was added in " + minorVersion(life.Introduced)
	case life.Introduced != 0:
		p.Message += " by default"
		p.Exists, p.Hint = IfEnabled, "if your cluster enables it, pass --api-versions "+m.api.Version
	case !replaced:
		p.Path = kindPath
		var kinds []string
		for _, api := range catalog.Served(v.minor) {
			kinds = append(kinds, api.Kind)
		}
		p = p.suggestNearest(m.api.Kind, slices.Values(kinds))
	}
	if replaced {
		p = m.suggestVersion(p, replacement.Version)
	}
	return p
}

func (v *Validator) checkDeprecation(m manifest) []Problem {
	life := m.api.Lifecycle()
	if life.Deprecated == 0 || life.Deprecated > v.minor {
		return nil
	}
	p := Problem{Rule: DeprecatedAPI, Warning: true, Path: apiVersionPath,
		Message: fmt.Sprintf("%s is deprecated since Kubernetes %s", m.fullKind(), minorVersion(life.Deprecated))}
	if life.Removed != 0 {
		p.Message += ", and removed in " + minorVersion(life.Removed)
	}
	if replacement, replaced := m.api.Replacement(v.minor); replaced {
		p = m.suggestVersion(p, replacement.Version)
	}
	return []Problem{p}
}

// isVersionTypo reports whether the apiVersion written is a misspelling of meant. It returns false if the two name
// different versions, such as v1 and v2.
func isVersionTypo(written, meant string) bool {
	return spelling.IsTypo(written, meant) && strings.EqualFold(path.Base(written), path.Base(meant))
}
