package validate

import (
	"fmt"
	"maps"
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
func (s manifest) checkIdentity() []Problem {
	for _, path := range []Path{apiVersionPath, kindPath} {
		switch value := s.object[path.Field()]; {
		case value == nil || value == "":
			if written := spelling.Nearest(path.Field(), maps.Keys(s.object)); written != "" {
				p := s.unknown(fieldpath.New(written))
				return []Problem{p.suggest(path.Field(), spelling.IsTypo(written, path.Field()))}
			}
			return []Problem{s.missing(path, "")}
		case fieldpath.As[string](value) == "":
			return []Problem{s.wrongType(path, "a string")}
		}
	}
	if strings.Count(s.api.Version, "/") > 1 || strings.ContainsAny(s.api.Version, " \n") {
		return []Problem{s.invalid(apiVersionPath, "it must be group/version, or v1")}
	}
	return nil
}

// serves reports whether the cluster serves an API. The user can enable one that is off by default. Listing a
// group/version enables its kinds only if none of them is on by default, so apps/v1 does not enable every kind.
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
func (v *Validator) notServed(s manifest) Problem {
	target, life := minorVersion(v.minor), s.api.Lifecycle()
	replacement, replaced := s.api.Replacement(v.minor)
	what := fmt.Sprintf("Kubernetes %s has no %s", target, s.fullKind())
	p := Problem{Rule: UnknownAPI, Path: apiVersionPath, Message: what}
	switch {
	case !catalog.BuiltinGroup(s.api.Group()):
		p.Message = "the cluster has no " + s.fullKind()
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
		p.Known, p.Hint = IfSwitchedOn, "if the cluster has it switched on, pass --api-versions "+s.api.Version
	case !replaced:
		p.Path = kindPath
		var kinds []string
		for _, api := range catalog.Served(v.minor) {
			kinds = append(kinds, api.Kind)
		}
		p = p.suggestNearest(s.api.Kind, slices.Values(kinds))
	}
	if replaced {
		p = s.migrating(p, replacement.Version)
	}
	return p
}

func (v *Validator) checkDeprecation(s manifest) []Problem {
	life := s.api.Lifecycle()
	if life.Deprecated == 0 || life.Deprecated > v.minor {
		return nil
	}
	p := Problem{Rule: DeprecatedAPI, Warning: true, Path: apiVersionPath,
		Message: fmt.Sprintf("%s is deprecated since Kubernetes %s", s.fullKind(), minorVersion(life.Deprecated))}
	if life.Removed != 0 {
		p.Message += ", and removed in " + minorVersion(life.Removed)
	}
	if replacement, replaced := s.api.Replacement(v.minor); replaced {
		p = s.migrating(p, replacement.Version)
	}
	return []Problem{p}
}
