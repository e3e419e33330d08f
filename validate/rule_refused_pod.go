package validate

import (
	"cmp"
	"slices"
	"strings"

	"helm-validate/internal/fieldpath"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

var podAPI = catalog.API{Version: "v1", Kind: "Pod"}

// refusedPod finds a workload that the server accepts, and whose pods it then refuses.
// A few rules, and in older versions all those for StatefulSets, wait for the Pod.
func refusedPod(b *bundle, m *member) []Problem {
	if len(m.pod) == 0 || m.Invalid {
		return nil
	}
	pod := newSubject(podOf(m))
	verdict := apiserver.Builtin(podAPI.Version, podAPI.Kind).Create(catalog.Nearest(b.minor), pod.object)
	verdict.Warnings = nil
	var problems []Problem
	for _, p := range withoutConsequences(pod, tidy(pod.explain(verdict, podAPI.Schema(b.minor)))) {
		p.Rule, p.Warning, p.Path = "refused-pod", true, m.pod.Join(p.Path)
		p.Message = strings.Replace(p.Message, " in "+pod.String(), " in the pods of "+m.String(), 1) + " (they will not be created)"
		problems = append(problems, p)
	}
	return problems
}

// podOf makes a Pod as the workload's controller would.
func podOf(m *member) map[string]any {
	template, _ := m.pod.Get(m.object)
	pod := map[string]any{"apiVersion": podAPI.Version, "kind": podAPI.Kind, "spec": fieldpath.As[any](template, "spec"), "metadata": map[string]any{
		"name": "pod", "labels": m.podLabels(), "annotations": fieldpath.As[any](template, "metadata", "annotations"),
	}}
	volumes := slices.Clone(fieldpath.As[[]any](template, "spec", "volumes"))
	for _, name := range m.each(nil, "spec.volumeClaimTemplates[].metadata.name") {
		volumes = slices.DeleteFunc(volumes, func(volume any) bool { return fieldpath.As[string](volume, "name") == name })
		volumes = append(volumes, map[string]any{"name": name, "persistentVolumeClaim": map[string]any{"claimName": "claim"}})
	}
	// Admission names an account before the Pod is validated.
	account := cmp.Or(fieldpath.As[string](template, "spec", "serviceAccountName"), "default")
	return fieldpath.New("spec", "serviceAccountName").With(fieldpath.New("spec", "volumes").With(pod, volumes), account).(map[string]any)
}
