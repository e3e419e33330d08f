package operation

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
	"helm-validate/renderer"
)

// Waits reports whether the operation fails unless its workloads become ready.
func (o Operation) Waits() bool {
	return o.RollbackOnFailure || slices.Contains([]string{"true", "watcher", "legacy"}, o.Wait)
}

// WaitsFor reports whether the operation is sure to fail if none of a document's new pods can start. It is false
// for a DaemonSet, which may fit no node and then has no pods. The caller must check that there are new pods.
func (p *Plan) WaitsFor(d *renderer.Document) bool {
	kind, spec := d.Head().Kind, fieldpath.As[map[string]any](d.Object(), "spec")
	switch phase := p.PhaseOf(d); {
	case spec["replicas"] == int64(0), spec["parallelism"] == int64(0), spec["suspend"] == true, spec["paused"] == true:
		return false
	case phase == PreHook, phase == PostHook:
		return kind == "Job" || kind == "Pod"
	case phase != Manifest || !p.Waits():
		return false
	}
	switch kind {
	case "Job":
		return p.WaitForJobs
	case "StatefulSet":
		return fieldpath.As[string](spec, "updateStrategy", "type") != "OnDelete" &&
			fieldpath.As[int64](spec, "updateStrategy", "rollingUpdate", "partition") == 0
	case "Deployment":
		// Helm 3, and Helm 4 with --wait=legacy, stop waiting once no more than maxUnavailable pods are missing.
		waitsForAll := p.Helm == 4 && p.Wait != "legacy"
		return waitsForAll || !mayAllBeUnavailable(cluster.Decode[appsv1.Deployment](d.Object()))
	}
	return kind == "Pod"
}

func mayAllBeUnavailable(deployment *appsv1.Deployment) bool {
	legacyscheme.Scheme.Default(deployment)
	update := deployment.Spec.Strategy.RollingUpdate
	if update == nil {
		return false
	}
	replicas := int(*deployment.Spec.Replicas)
	// Validation reports a value that is neither a number nor a percentage.
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, replicas, false)
	if surge, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxSurge, replicas, true); surge == 0 {
		unavailable = max(unavailable, 1) // the Deployment controller uses 1 if both limits are 0
	}
	return unavailable >= replicas
}
