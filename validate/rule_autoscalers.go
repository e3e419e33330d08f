package validate

import (
	"fmt"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

var scalableKinds = []string{"Deployment", "StatefulSet", "ReplicaSet"}

// scaleTarget reports an autoscaler that has the wrong kind or name for one of the release's workloads.
func scaleTarget(b *releaseIndex, m *Member) []Problem {
	if m.scaleTarget == nil || b.byIdentity[*m.scaleTarget] != nil {
		return nil
	}
	at, kind, name := fieldpath.New("spec", "scaleTargetRef"), m.scaleTarget.Kind, m.scaleTarget.Name
	candidates := b.ofKind(kind, m)
	scalable := slices.Contains(scalableKinds, kind) || spelling.Nearest(kind, slices.Values(scalableKinds)) != ""
	if !scalable || slices.ContainsFunc(candidates, func(c *Member) bool { return c.name == name }) {
		return nil
	}
	const what = "unknown target"
	for _, workload := range b.workloads[m.ID.Namespace] {
		if workload.name == name {
			p := m.warn(rule.ScaleTarget, at.Child("kind"), what, name+" is a "+workload.ID.Kind).withEvidence(name)
			return []Problem{p.suggest(workload.ID.Kind, spelling.IsTypo(kind, workload.ID.Kind))}
		}
	}
	meant, certain := spelling.Suggest(name, namesOf(candidates))
	if meant == "" && len(candidates) == 1 && b.withOperator == nil && len(b.ofKind(m.ID.Kind, m)) == 1 {
		meant = candidates[0].name
	}
	if meant == "" {
		return nil
	}
	p := m.warn(rule.ScaleTarget, at.Child("name"), what, fmt.Sprintf("the release has no %s %s", kind, name))
	return []Problem{p.suggest(meant, certain)}
}

func (r *resource) scaleTarget() *Identity {
	if !r.is("autoscaling", "HorizontalPodAutoscaler") {
		return nil
	}
	target := fieldpath.As[any](r.object, "spec", "scaleTargetRef")
	kind, name := fieldpath.As[string](target, "kind"), fieldpath.As[string](target, "name")
	return &Identity{Group: "apps", Kind: kind, Namespace: r.id.Namespace, Name: name}
}
