package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/finding"
	"helm-validate/validate"
)

var podTemplate = fieldpath.New("spec", "template")

func (f field) isInPodTemplate() bool { return f.Path.Within(podTemplate) }

func isWorkload(id validate.Identity) bool {
	return id.Group == "apps" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, id.Kind)
}

func isConfiguration(id validate.Identity) bool { return id.Group == "" && references[id.Kind] != nil }

// addEffects records the side effects of each change: whether pods restart, whether a deleted StatefulSet leaves its
// PersistentVolumeClaims behind, and which workloads use a changed ConfigMap or Secret without restarting.
func addEffects(changes []*change, transitions []operation.Transition) {
	restarting := map[validate.Identity]bool{}
	for _, c := range changes {
		switch {
		case c.action == finding.Delete && keepsClaims(c.Transition):
			c.effects = append(c.effects, "its PersistentVolumeClaims stay behind")
		case isWorkload(c.ID) && slices.ContainsFunc(c.fields, field.isInPodTemplate):
			c.addRollout()
			restarting[c.ID] = c.restarts
		}
	}
	for _, c := range changes {
		if !isConfiguration(c.ID) {
			continue
		}
		for _, t := range transitions {
			keepsRunning := t.Outcome == operation.Sent && (t.Before != nil || t.Live != nil) && !restarting[t.ID]
			if keepsRunning && isWorkload(t.ID) && t.ID.Namespace == c.ID.Namespace && c.isReadBy(t.After.Object()) {
				c.effects = append(c.effects, fmt.Sprintf("%s uses it, and does not restart", t.After))
			}
		}
	}
}

// keepsClaims reports whether a deleted object is a StatefulSet whose PersistentVolumeClaims are not deleted with it.
func keepsClaims(t operation.Transition) bool {
	spec := t.Before.Object()["spec"]
	return t.ID.Kind == "StatefulSet" && len(fieldpath.As[[]any](spec, "volumeClaimTemplates")) > 0 &&
		fieldpath.As[string](spec, "persistentVolumeClaimRetentionPolicy", "whenDeleted") != "Delete"
}

// addRollout records what happens to the pods of a workload whose pod template changes.
func (c *change) addRollout() {
	spec := c.After.Object()["spec"]
	if c.Result != nil {
		spec = c.Result["spec"]
	}
	number := func(keys ...string) (int, bool) {
		n, err := strconv.Atoi(fieldpath.String(fieldpath.As[any](spec, keys...)))
		return n, err == nil
	}
	replicas, hasReplicas := number("replicas")
	partition, _ := number("updateStrategy", "rollingUpdate", "partition")
	switch {
	case hasReplicas && replicas == 0:
	case fieldpath.As[string](spec, "updateStrategy", "type") == "OnDelete":
		c.effects = append(c.effects, "its pods stay as they are until they are deleted")
	case fieldpath.As[bool](spec, "paused"):
		c.effects = append(c.effects, "its pods stay as they are while it is paused")
	case partition >= max(replicas, 1):
		c.effects = append(c.effects, "its partition keeps all pods as they are")
	default:
		c.restarts = true
		isScaled := slices.ContainsFunc(c.fields, func(f field) bool { return f.Path.String() == "spec.replicas" })
		if hasReplicas && !isScaled {
			c.pods = replicas - partition
		}
	}
}

// references lists, by kind, the fields of a pod that refer to an object.
var references = map[string][]string{
	"ConfigMap": {"configMap", "configMapRef", "configMapKeyRef"},
	"Secret":    {"secret", "secretRef", "secretKeyRef"},
}

// isReadBy reports whether a workload reads the data that changes in a ConfigMap or a Secret. It is false for a
// workload that asks Reloader to restart it.
func (c *change) isReadBy(workload map[string]any) bool {
	for key := range fieldpath.As[map[string]any](workload, "metadata", "annotations") {
		if strings.Contains(key, "reloader.stakater.com/") {
			return false
		}
	}
	for path, value := range fieldpath.Walk(podTemplate.At(workload)) {
		name := fieldpath.As[string](value, "name") + fieldpath.As[string](value, "secretName")
		if name != c.ID.Name || !slices.Contains(references[c.ID.Kind], path.Field()) {
			continue
		}
		key := fieldpath.As[string](value, "key")
		if slices.ContainsFunc(c.fields, func(f field) bool {
			isData := f.Path[0].Key == "data" || f.Path[0].Key == "binaryData"
			return isData && (key == "" || len(f.Path) == 1 || f.Path[1].Key == key)
		}) {
			return true
		}
	}
	return false
}

// effectOf describes an object that runs as a hook, or that is left in the cluster. For other objects it returns "".
func (c Case) effectOf(t operation.Transition) string {
	const argoHook = "argocd.argoproj.io/hook"
	switch {
	case t.Outcome == operation.RunsBefore:
		return "runs as a hook before the changes"
	case t.Outcome == operation.RunsAfter:
		return "runs as a hook after the changes"
	case t.Outcome == operation.LeftBehind:
		return "is no longer rendered, but stays in the cluster"
	case t.Outcome == operation.Sent && c.Applier == applier.ArgoCD && strings.Contains(t.After.Text, argoHook):
		phases := strings.Split(fieldpath.As[string](t.After.Object(), "metadata", "annotations", argoHook), ",")
		if slices.ContainsFunc(phases, func(phase string) bool { return strings.HasSuffix(phase, "Sync") }) {
			return "runs as a hook in each sync"
		}
	}
	return ""
}
