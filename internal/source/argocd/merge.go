package argocd

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// listedKey is a key that marks the elements of a merge whose first generator is the clusters generator. Offline, the
// registered clusters are unknown, so each cluster that a later generator names is assumed to be registered. In the
// element of such a cluster, the key holds that generator's parameter values, one per line. One extra element stands
// for all the other clusters, and there the key holds "".
const listedKey = "{{listed}}"

// merge returns the elements of the first generator, overridden by those of the others that have the same merge keys.
// If the first generator is clusters, each overriding element is assumed to match one registered cluster.
func (s set) merge(options placed.Value) []element {
	generators, keys := options.Items("generators"), options.Texts("mergeKeys")
	if len(generators) < 2 || keys == nil {
		s.target.Fail(rule.InvalidBuild, options, "a merge takes at least two generators and one merge key", "")
		return nil
	}
	keyOf := func(e element) string { return mergeKey(e, keys) }
	failures := len(s.target.Failures)
	elements, indexes := s.distinctElements(generators[0], keys), map[string]int{}
	if len(s.target.Failures) > failures && kindOf(generators[0]) != "clusters" {
		return nil // it is not known which elements are overridden
	}
	for i, e := range elements {
		indexes[keyOf(e)] = i
		if kindOf(generators[0]) == "clusters" {
			e[listedKey] = ""
		}
	}
	for _, generator := range generators[1:] {
		failures = len(s.target.Failures)
		overrides := s.distinctElements(generator, keys)
		if kindOf(generator) == "clusters" {
			s.forgetValues(elements, generator.Get("clusters", "values"))
			continue
		} else if len(s.target.Failures) > failures {
			return nil // the missing parameters might have overridden any of the others
		}
		for _, e := range overrides {
			if at, isKnown := indexes[keyOf(e)]; isKnown {
				elements[at] = merged(elements[at], e)
			} else if cluster := s.listedCluster(generators, e); cluster != nil && keyOf(cluster) == keyOf(e) {
				indexes[keyOf(e)] = len(elements)
				elements = append(elements, merged(cluster, e))
			}
		}
	}
	return elements
}

// mergeKey returns the values of an element's merge keys, as JSON. Only top-level parameters can be merge keys.
func mergeKey(e element, keys []string) string {
	var parameters []any
	for _, key := range keys {
		parameters = append(parameters, e[key])
	}
	text, _ := json.Marshal(parameters) // decoded data always encodes
	return string(text)
}

// distinctElements returns the elements of a generator in a merge, and records a failure if two have the same keys.
func (s set) distinctElements(generator placed.Value, keys []string) []element {
	elements, seen := s.innerElements(generator), map[string]bool{}
	for _, e := range elements {
		key, hint := mergeKey(e, keys), ""
		if e[openKey] != nil || deploy.IsUnknown(key) || !seen[key] {
			seen[key] = e[openKey] == nil
			continue
		} else if s.usesGoTemplate() && strings.Contains(strings.Join(keys, ""), ".") {
			hint = "with goTemplate, a merge key cannot be a nested parameter"
		}
		s.target.Fail(rule.InvalidBuild, generator,
			"two elements of this generator have the same merge keys: "+strings.Join(keys, ", "), hint)
		return nil
	}
	return elements
}

// listedCluster returns the element that a merge's clusters generator would produce for the cluster that an overriding
// element names. It returns nil if the first generator is of another kind.
func (s set) listedCluster(generators []placed.Value, override element) element {
	if kindOf(generators[0]) != "clusters" {
		return nil
	}
	cluster := merged(override, element{openKey: true, listedKey: strings.Join(textsIn(override), "\n")})
	elements := []element{s.withValues(cluster, generators[0].Get("clusters"))}
	for _, generator := range generators[1:] {
		s.forgetValues(elements, generator.Get("clusters", "values"))
	}
	return elements[0]
}

func textsIn(e element) (texts []string) {
	for _, value := range fieldpath.Walk(e) {
		if text, _ := value.(string); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// forgetValues makes some values unknown in all elements, since a clusters generator may override them for any cluster.
func (s set) forgetValues(elements []element, values placed.Value) {
	unknown := element{}
	for _, key := range values.Keys() {
		unknown[key] = deploy.Unknown
	}
	for i, e := range elements {
		elements[i] = merged(merged(e, s.elementOf(element{"values": unknown})), element{openKey: true})
	}
}

// isForAnotherServer reports whether an Application is for a cluster that a list generator names, but that this Argo CD
// probably does not manage. Teams list the clusters of all environments in one ApplicationSet, and patch the
// environment into the path. For a cluster of another environment, the source's folder is then missing, but would exist
// if the environment's part of the path were different.
func (s set) isForAnotherServer(application placed.Value, parameters element) bool {
	given, isListed := parameters[listedKey].(string)
	folder := path.Clean(application.Text("spec", "source", "path"))
	if !isListed || s.IsFolder(folder) {
		return false
	}
	parts, found := strings.Split(folder, "/"), given == ""
	for i, part := range parts {
		if slices.Contains(strings.FieldsFunc(given, func(r rune) bool { return r == '\n' || r == '/' }), part) ||
			i == len(parts)-1 {
			continue
		}
		if parent, err := s.Resolve(".", path.Join(parts[:i]...)); err == nil {
			s.Walk(parent, func(other string, _ bool) bool {
				found = found || s.IsFolder(path.Join(other, path.Join(parts[i+1:]...)))
				return false
			})
		}
	}
	return found
}
