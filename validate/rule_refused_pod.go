package validate

import (
	"cmp"
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

var podAPI = catalog.API{Version: "v1", Kind: "Pod"}

// refusedPod finds a workload that the server accepts, and whose pods it then refuses.
// A few rules, and in older versions all those for StatefulSets, wait for the Pod.
func refusedPod(r *resource) []Problem {
	if len(r.pod) == 0 || r.Invalid {
		return nil
	}
	pod := newManifest(podOf(r))
	pod.alias = "the pods of " + r.String()
	verdict := apiserver.Builtin(podAPI.Version, podAPI.Kind).Create(catalog.Nearest(r.minor), pod.object)
	verdict.Warnings = nil
	var problems []Problem
	for _, p := range withoutConsequences(pod, tidy(pod.explain(verdict, podAPI.Schema(r.minor)))) {
		p.Rule, p.Warning, p.Path = rule.RefusedPod, true, r.pod.Join(p.Path)
		p.Message += " (they will not be created)"
		problems = append(problems, p)
	}
	return problems
}

// podOf makes a Pod as the workload's controller would.
func podOf(r *resource) map[string]any {
	template, _ := r.pod.Get(r.object)
	spec := map[string]any{}
	maps.Copy(spec, fieldpath.As[map[string]any](template, "spec"))
	volumes := slices.Clone(fieldpath.As[[]any](spec, "volumes"))
	for _, name := range r.each(nil, "spec.volumeClaimTemplates[].metadata.name") {
		volumes = slices.DeleteFunc(volumes, func(volume any) bool { return fieldpath.As[string](volume, "name") == name })
		volumes = append(volumes, map[string]any{"name": name, "persistentVolumeClaim": map[string]any{"claimName": "claim"}})
	}
	spec["volumes"] = volumes
	// Admission names an account before the Pod is validated.
	spec["serviceAccountName"] = cmp.Or(fieldpath.As[string](spec, "serviceAccountName"), "default")
	metadata := fieldpath.As[map[string]any](template, "metadata")
	return map[string]any{
		"apiVersion": podAPI.Version, "kind": podAPI.Kind, "spec": spec,
		"metadata": map[string]any{"name": "pod", "labels": metadata["labels"], "annotations": metadata["annotations"]},
	}
}
