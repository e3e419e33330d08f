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

// refusedPod reports a workload that the API server accepts, but whose pods it then rejects. A few validations run
// only on the Pod and not on its template. Before Kubernetes 1.34, the pod spec in a StatefulSet's template is
// hardly validated at all.
func refusedPod(r *resource) []Problem {
	if len(r.pod) == 0 || r.Invalid {
		return nil
	}
	pod := newManifest(podOf(r))
	pod.alias = "the pods of " + r.String()
	verdict := apiserver.Builtin(podAPI.Version, podAPI.Kind).Create(r.server, pod.object)
	verdict.Warnings = nil
	var problems []Problem
	for _, p := range withoutConsequences(pod, sortAndMerge(pod.explain(verdict, podAPI.Schema(r.server.Minor)))) {
		p.Rule, p.Warning = rule.RefusedPod, true
		p.Path = r.pod.Join(p.Path)
		p.Message += " (they will not be created)"
		problems = append(problems, p)
	}
	return problems
}

// podOf makes a Pod as the workload's controller would.
func podOf(r *resource) map[string]any {
	template := r.get(r.pod)
	spec := map[string]any{}
	maps.Copy(spec, fieldpath.As[map[string]any](template, "spec"))
	volumes := slices.Clone(fieldpath.As[[]any](spec, "volumes"))
	for _, name := range r.each(nil, "spec.volumeClaimTemplates[].metadata.name") {
		volumes = slices.DeleteFunc(volumes, func(v any) bool { return fieldpath.As[string](v, "name") == name })
		claim := map[string]any{"claimName": "claim"}
		volumes = append(volumes, map[string]any{"name": name, "persistentVolumeClaim": claim})
	}
	spec["volumes"] = volumes
	// The ServiceAccount admission plugin sets this before the Pod is validated.
	spec["serviceAccountName"] = cmp.Or(fieldpath.As[string](spec, "serviceAccountName"), "default")
	metadata := fieldpath.As[map[string]any](template, "metadata")
	return map[string]any{
		"apiVersion": podAPI.Version, "kind": podAPI.Kind, "spec": spec,
		"metadata": map[string]any{"name": "pod", "labels": metadata["labels"], "annotations": metadata["annotations"]},
	}
}
