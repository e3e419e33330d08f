package rollout

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	v1helper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
)

// A template describes the pods of one revision of a workload, with the defaults that admission adds.
type template struct {
	pod *corev1.Pod
	// requests holds how much of a node's allocatable resources a pod uses. It includes 1 for the resource "pods".
	requests  corev1.ResourceList
	hostPorts []corev1.ContainerPort
	// exclusiveClaims names the PersistentVolumeClaims with ReadWriteOncePod that all the pods share.
	exclusiveClaims []string
	// volumes holds the volumes that the pods' claims are bound to.
	volumes []*corev1.PersistentVolume
	// charges holds how much one pod uses of each ResourceQuota that applies to it.
	charges []charge
	// unfit maps each node that would reject the pods even if it were empty to the reason. eligible holds
	// the other nodes.
	unfit    map[*corev1.Node]rejection
	eligible []*corev1.Node
}

// newTemplate returns the pod template of a workload's object, and its path in that object. It returns nil if the
// object is not valid.
func (r *rollout) newTemplate(
	ctx context.Context, w *workload, object map[string]any, revision string,
) (*template, fieldpath.Path) {
	pod, path := r.Checker.Validator.Pod(object)
	if pod == nil {
		return nil, nil
	}
	pod.Namespace = w.namespace
	pod.Labels = withRevision(pod.Labels, w, revision)
	pod = r.Checker.Admission.WithDefaultResources(r.Checker.Validator, object, pod)
	r.applyRuntimeClass(ctx, pod)
	if w.kind == daemonSet {
		daemonutil.AddOrUpdateDaemonPodTolerations(&pod.Spec)
	}
	mergeLabelKeys(pod)
	t := &template{pod: pod, requests: requestsOf(pod), hostPorts: schedutil.GetHostPorts(pod)}
	for name := range t.requests {
		// Clusters with devices usually run the admission plugin that adds this toleration.
		if v1helper.IsExtendedResourceName(name) {
			toleration := corev1.Toleration{Key: string(name), Operator: corev1.TolerationOpExists}
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
		}
	}
	r.addClaims(ctx, w, t)
	return t, path
}

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	requests := quotav1.RemoveZeros(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}))
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return requests
}

// applyRuntimeClass adds the overhead, the node selector and the tolerations of a pod's RuntimeClass.
func (r *rollout) applyRuntimeClass(ctx context.Context, pod *corev1.Pod) {
	if pod.Spec.RuntimeClassName == nil {
		return
	}
	which := cluster.Reference{API: cluster.RuntimeClassAPI, Name: *pod.Spec.RuntimeClassName}
	class := decode[nodev1.RuntimeClass](r.find(ctx, which))
	if class != nil && class.Overhead != nil {
		pod.Spec.Overhead = class.Overhead.PodFixed
	}
	if class != nil && class.Scheduling != nil {
		pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, class.Scheduling.NodeSelector)
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, class.Scheduling.Tolerations...)
	}
}

// requiredTerms returns the terms of a pod's required affinity and anti-affinity to other pods.
func requiredTerms(pod *corev1.Pod) (affinity, antiAffinity []corev1.PodAffinityTerm) {
	if all := pod.Spec.Affinity; all != nil && all.PodAffinity != nil {
		affinity = all.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if all := pod.Spec.Affinity; all != nil && all.PodAntiAffinity != nil {
		antiAffinity = all.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return affinity, antiAffinity
}

// mergeLabelKeys turns matchLabelKeys and mismatchLabelKeys into selectors, as the server does for a new pod.
func mergeLabelKeys(pod *corev1.Pod) {
	merge := func(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator) {
		for _, key := range keys {
			if value, isSet := pod.Labels[key]; isSet && selector != nil {
				requirement := metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}}
				selector.MatchExpressions = append(selector.MatchExpressions, requirement)
			}
		}
	}
	for _, term := range slices.Concat(requiredTerms(pod)) {
		merge(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
		merge(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
	}
}

// A mount is a volume of a pod that names a PersistentVolumeClaim.
type mount struct {
	claim string
	path  fieldpath.Path
}

// mounts returns the claims that all pods of a template share. A StatefulSet's claim templates are not among them.
func (w *workload) mounts(t *template) (mounts []mount) {
	for i, volume := range t.pod.Spec.Volumes {
		isOwn := func(claim corev1.PersistentVolumeClaim) bool { return claim.Name == volume.Name }
		if source := volume.PersistentVolumeClaim; source != nil &&
			!slices.ContainsFunc(w.spec.VolumeClaimTemplates, isOwn) {
			path := w.podPath("volumes").Item(i).Child("persistentVolumeClaim", "claimName")
			mounts = append(mounts, mount{source.ClaimName, path})
		}
	}
	return mounts
}

// addClaims fills in a template's exclusiveClaims and volumes, which restrict where its pods can run.
func (r *rollout) addClaims(ctx context.Context, w *workload, t *template) {
	for _, m := range w.mounts(t) {
		claim, volume := r.findClaim(ctx, w.namespace, m.claim)
		if claim != nil && slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
			t.exclusiveClaims = append(t.exclusiveClaims, m.claim)
		}
		if volume != nil {
			t.volumes = append(t.volumes, volume)
		}
	}
}

// findClaim returns a claim and the volume that it is bound to. Each is nil if it is not known.
func (r *rollout) findClaim(
	ctx context.Context, namespace, name string,
) (*corev1.PersistentVolumeClaim, *corev1.PersistentVolume) {
	which := cluster.Reference{API: claimAPI, Namespace: namespace, Name: name}
	object, _ := r.getLive(ctx, which) // only the live claim names the volume that was provisioned for it
	if object == nil {
		object = r.find(ctx, which)
	}
	claim := decode[corev1.PersistentVolumeClaim](object)
	if claim == nil {
		return nil, nil
	}
	volume := r.find(ctx, cluster.Reference{API: cluster.VolumeAPI, Name: claim.Spec.VolumeName})
	return claim, decode[corev1.PersistentVolume](volume)
}
