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
		p.Exists, p.Hint = IfEnabled, "if the cluster has it switched on, pass --api-versions "+s.api.Version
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

// A changedDefault is a field whose absence means one thing in an old API, and another in its replacement.
type changedDefault struct {
	// apis lists the old APIs, such as apps/v1beta1/StatefulSet.
	apis []string
	// parents is a pattern for [manifest.each] that matches the maps which may have the field.
	parents, field string
	// was is the default of the old API.
	was string
}

var (
	oldWebhooks = []string{
		"admissionregistration.k8s.io/v1beta1/MutatingWebhookConfiguration",
		"admissionregistration.k8s.io/v1beta1/ValidatingWebhookConfiguration",
	}
	oldWorkloads = []string{"apps/v1beta1/StatefulSet", "extensions/v1beta1/DaemonSet"}
	oldCRDs      = []string{"apiextensions.k8s.io/v1beta1/CustomResourceDefinition"}
)

// changedDefaults lists the defaults from Kubernetes' migration guide that decide whether pods restart, requests
// are refused or data is kept. A field that was renamed or became required needs no entry, because the object is
// then invalid in the new API.
var changedDefaults = []changedDefault{
	{oldWorkloads, "spec", "updateStrategy.type", "OnDelete"},
	{oldWebhooks, "webhooks[]", "failurePolicy", "Ignore"},
	{oldWebhooks, "webhooks[]", "matchPolicy", "Exact"},
	{oldWebhooks, "webhooks[]", "timeoutSeconds", "30"},
	{oldCRDs, "spec", "preserveUnknownFields", "true"},
}

// migrating returns the problem with the suggestion to use another apiVersion. The suggestion is certain only if the
// object behaves the same in that version.
func (s manifest) migrating(p Problem, version string) Problem {
	p.Suggestion = version
	p.Message += "; use " + version
	difference := s.differenceIn(version)
	p.Certain = difference == ""
	if difference != "" {
		p.Hint = strings.TrimPrefix(p.Hint+"; "+difference, "; ")
	}
	return p
}

// differenceIn returns a hint on how the object would behave differently in a newer API version, or "".
func (s manifest) differenceIn(version string) string {
	if s.api.Version == "policy/v1beta1" && s.api.Kind == "PodDisruptionBudget" && s.hasEmptySelector() {
		return "first fill in the selector: an empty one selects no pod here, " +
			"and every pod of the namespace in " + version
	}
	for _, changed := range changedDefaults {
		if !slices.Contains(changed.apis, s.api.Version+"/"+s.api.Kind) {
			continue
		}
		for _, parent := range s.each(nil, changed.parents) {
			if fieldpath.As[any](parent, strings.Split(changed.field, ".")...) == nil {
				return "first set " + changed.field + ": its default is " + changed.was + " here, and not in " + version
			}
		}
	}
	return ""
}

func (s manifest) hasEmptySelector() bool {
	selector := fieldpath.As[map[string]any](s.object, "spec", "selector")
	labels := fieldpath.As[map[string]any](selector, "matchLabels")
	expressions := fieldpath.As[[]any](selector, "matchExpressions")
	return selector != nil && len(labels)+len(expressions) == 0
}

// isOtherSpelling reports whether an apiVersion is a typo of another, and not another version of its group.
func isOtherSpelling(written, meant string) bool {
	return spelling.IsTypo(written, meant) && strings.EqualFold(path.Base(written), path.Base(meant))
}
