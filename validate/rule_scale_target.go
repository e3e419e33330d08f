package validate

import (
	"fmt"
	"slices"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/spelling"
)

// scaleTarget finds an autoscaler that misses the release's workloads.
func scaleTarget(b *bundle, m *member) []Problem {
	if !m.is("autoscaling", "HorizontalPodAutoscaler") {
		return nil
	}
	at := fieldpath.New("spec", "scaleTargetRef")
	target, _ := at.Get(m.object)
	kind, name := fieldpath.As[string](target, "kind"), fieldpath.As[string](target, "name")
	scalable := []string{"Deployment", "StatefulSet", "ReplicaSet"}
	if slices.Contains(slices.Collect(namesOf(b.ofKind(kind, m))), name) || !slices.Contains(scalable, kind) && spelling.Nearest(kind, slices.Values(scalable)) == "" {
		return nil
	}
	const rule, what = "scale-target", "unknown target"
	for _, workload := range b.workloads[m.id.Namespace] {
		if workload.name == name {
			return []Problem{m.warn(rule, at.Child("kind"), what, fmt.Sprintf("%s is a %s", name, workload.id.Kind)).suggesting(workload.id.Kind)}
		}
	}
	candidates := b.ofKind(kind, m)
	meant := spelling.Nearest(name, namesOf(candidates))
	if meant == "" && len(candidates) == 1 && !b.hasCustomResources && len(b.ofKind(m.id.Kind, m)) == 1 {
		meant = candidates[0].name
	}
	if meant == "" {
		return nil
	}
	return []Problem{m.warn(rule, at.Child("name"), what, fmt.Sprintf("the release has no %s %s", kind, name)).suggesting(meant)}
}
