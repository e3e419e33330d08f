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

// checkIdentity reports an object that does not say what it is.
func (s manifest) checkIdentity() []Problem {
	for _, path := range []Path{apiVersionPath, kindPath} {
		switch value := s.object[path.Field()]; {
		case value == nil || value == "":
			if written := spelling.Nearest(path.Field(), maps.Keys(s.object)); written != "" {
				p := s.unknown(fieldpath.New(written))
				return []Problem{p.suggestingIf(path.Field(), spelling.IsTypo(written, path.Field()))}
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

// serves takes the user's word for an API that is off by default. Naming apps/v1,
// which is on, does not vouch for every kind in it.
func (v *Validator) serves(api catalog.API) bool {
	if listed := slices.Contains(v.options.APIVersions, api.String()); listed || v.options.OnlyAPIVersions {
		return listed
	} else if api.Served(v.minor) {
		return true
	}
	sameVersion := func(other catalog.API) bool { return other.Version == api.Version }
	return slices.Contains(v.options.APIVersions, api.Version) && !slices.ContainsFunc(catalog.Served(v.minor), sameVersion)
}

func (v *Validator) notServed(s manifest) Problem {
	target, life := release(v.minor), s.api.Lifecycle()
	replacement, replaced := s.api.Replacement(v.minor)
	what := fmt.Sprintf("Kubernetes %s has no %s %s", target, s.api.Version, s.api.Kind)
	p := Problem{Rule: UnknownAPI, Path: apiVersionPath, Message: what}
	switch {
	case !catalog.BuiltinGroup(s.api.Group()):
		p.Message = fmt.Sprintf("the cluster has no %s %s", s.api.Version, s.api.Kind)
		return p.hinting("install its CRD first")
	case life.Removed != 0 && life.Removed <= v.minor:
		p.Rule, p.Message = RemovedAPI, what+": it was removed in "+release(life.Removed)
		if !replaced {
			p.Message += ", and nothing replaces it"
		}
	case life.Introduced > v.minor:
		p.Message += ": it came in " + release(life.Introduced)
	case life.Introduced != 0:
		p.Message += " by default"
		p.Known, p.Hint = IfSwitchedOn, "if the cluster has it switched on, pass --api-versions "+s.api.Version
	case !replaced:
		p.Path = kindPath
		p = p.suggestingAmong(s.api.Kind, v.kinds)
	}
	if replaced {
		p = s.migrating(p, replacement.Version)
	}
	return p
}

func (v *Validator) kinds(yield func(string) bool) {
	for _, api := range catalog.Served(v.minor) {
		if !yield(api.Kind) {
			return
		}
	}
}

func (v *Validator) checkDeprecation(s manifest) []Problem {
	life := s.api.Lifecycle()
	if life.Deprecated == 0 || life.Deprecated > v.minor {
		return nil
	}
	p := Problem{Rule: DeprecatedAPI, Warning: true, Path: apiVersionPath,
		Message: fmt.Sprintf("%s %s is deprecated since Kubernetes %s", s.api.Version, s.api.Kind, release(life.Deprecated))}
	if life.Removed != 0 {
		p.Message += ", and gone in " + release(life.Removed)
	}
	if replacement, replaced := s.api.Replacement(v.minor); replaced {
		p = s.migrating(p, replacement.Version)
	}
	return []Problem{p}
}
