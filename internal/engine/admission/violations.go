package admission

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	standards "k8s.io/pod-security-admission/policy"

	"helm-validate/internal/base/fieldpath"
)

// Pod Security's checks answer in prose, and name no paths. This file finds the fields by
// experiment: it moves each part of a pod into one that passes, and runs the checks again.

// A violation is a field of a Pod that a standard does not allow, or that it misses.
type violation struct {
	path  fieldpath.Path
	words string
	// about is the words or, where those change with a partial remedy, the container's name.
	about  string
	remedy *Remedy
}

// A precaution is a field of a container's securityContext that a standard may insist on.
type precaution struct {
	path  fieldpath.Path
	value any
}

var precautions = []precaution{
	{fieldpath.New("allowPrivilegeEscalation"), false},
	{fieldpath.New("capabilities", "drop"), []any{"ALL"}},
	{fieldpath.New("runAsNonRoot"), true},
	{fieldpath.New("seccompProfile", "type"), "RuntimeDefault"},
}

// violations returns nothing only if the pod passes all the checks.
func (r *review) violations(pod subject, test standard) (found []violation) {
	results := test(pod.object)
	verdict := standards.AggregateCheckResults(results)
	if verdict.Allowed {
		return nil
	}
	for check, result := range results {
		if result.Allowed {
			continue
		}
		s := search{pod.object, func(pod map[string]any) standards.CheckResult { return test(pod)[check] }}
		for _, v := range s.under(nil, "") {
			// A field that only a default has set follows from another, as hostPort does from hostNetwork.
			if r.isWritten(pod, v.path) && !slices.ContainsFunc(found, func(other violation) bool { return slices.Equal(other.path, v.path) }) {
				found = append(found, v)
			}
		}
	}
	for _, container := range containersOf(pod.object) {
		found = append(found, omissions(pod.object, container, test)...)
	}
	if len(found) == 0 {
		return []violation{{path: fieldpath.New("spec"), words: verdict.ForbiddenDetail()}}
	}
	return found
}

// A search is for the fields of a pod that fail one check.
type search struct {
	pod   map[string]any
	check func(pod map[string]any) standards.CheckResult
}

// under returns the smallest parts of a field that fail the check by themselves. The words
// are those for the list item around the field, which has the name that the field lacks.
func (s search) under(path fieldpath.Path, words string) (found []violation) {
	value, _ := path.Get(s.pod)
	var own string
	if !isFrame(path) {
		result := s.check(s.alone(path, value))
		if result.Allowed {
			return nil
		}
		own = cmp.Or(words, fmt.Sprintf("%s (%s)", result.ForbiddenReason, result.ForbiddenDetail))
		if empty := emptied(value); empty == nil || !s.check(s.alone(path, empty)).Allowed {
			return []violation{{path: path, words: own, about: own}}
		} else if path[len(path)-1].InList {
			words = own
		}
	}
	for step := range fieldpath.Children(value) {
		found = append(found, s.under(path.Join(fieldpath.Path{step}), words)...)
	}
	if len(found) == 0 && own != "" {
		return []violation{{path: path, words: own, about: own}}
	}
	return found
}

// containerDepth is the length of a path such as spec.containers[0].
const containerDepth = 3

func inContainers(path fieldpath.Path) bool {
	return len(path) > 1 && path[0].Key == "spec" && slices.Contains(containerLists, path[1].Key)
}

// isFrame reports whether a path is one that every pod has, down to its containers.
func isFrame(path fieldpath.Path) bool {
	return len(path) < 2 || inContainers(path) && len(path) <= containerDepth
}

// emptied returns an empty map or list for a full one, and nil for a scalar.
func emptied(value any) any {
	switch value.(type) {
	case map[string]any:
		return map[string]any{}
	case []any:
		return []any{}
	}
	return nil
}

// alone returns a pod with one container, which would pass any check but for one field.
func (s search) alone(path fieldpath.Path, value any) map[string]any {
	var context any
	for _, p := range precautions {
		context = p.path.With(context, p.value)
	}
	container, path := map[string]any{"securityContext": context}, slices.Clone(path)
	if inContainers(path) {
		container["name"], _ = path[:containerDepth].Child("name").Get(s.pod)
		path[1].Key = "containers"
	}
	for i := range path {
		path[i].Index = 0
	}
	pod := map[string]any{"spec": map[string]any{"containers": []any{container}}}
	harmless, _ := path.Get(pod)
	return path.With(pod, laidOver(harmless, value)).(map[string]any)
}

func laidOver(under, over any) any {
	fields, isMap := over.(map[string]any)
	merged := maps.Clone(fieldpath.As[map[string]any](under))
	if !isMap || merged == nil {
		return over
	}
	for key, value := range fields {
		merged[key] = laidOver(merged[key], value)
	}
	return merged
}

// omissions returns one violation for all that a container lacks, since one edit adds it.
func omissions(pod map[string]any, container fieldpath.Path, test standard) []violation {
	fields, _ := container.Get(pod)
	only := fieldpath.New("spec", "containers").With(fieldpath.New("spec", "initContainers").Without(pod), []any{fields}).(map[string]any)
	context, before := fieldpath.New("spec", "containers").Item(0).Child("securityContext"), test(only)
	remedy := &Remedy{Path: container.Child("securityContext")}
	var settings []string
	v := violation{remedy: remedy, about: fieldpath.As[string](fields, "name")}
	for _, p := range precautions {
		written, _ := context.Join(p.path).Get(only)
		if written != nil || slices.Equal(before, test(context.Join(p.path).With(only, p.value).(map[string]any))) {
			continue
		}
		value, _ := json.Marshal(p.value)
		settings, remedy.Fields = append(settings, fmt.Sprintf("%s=%s", p.path, value)), p.path.With(remedy.Fields, p.value).(map[string]any)
		v.path = remedy.Path.Join(p.path)
	}
	if len(settings) == 0 {
		return nil
	} else if len(settings) > 1 {
		v.path = remedy.Path
	}
	v.words = fmt.Sprintf("the securityContext of container %q must set %s", v.about, strings.Join(settings, ", "))
	return []violation{v}
}
