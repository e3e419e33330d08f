package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
)

// The evaluators need no listers, because they are only asked about single objects.
var (
	podEvaluator     = core.NewPodEvaluator(nil, clock.RealClock{})
	claimEvaluator   = core.NewPersistentVolumeClaimEvaluator(nil)
	serviceEvaluator = core.NewServiceEvaluator(nil)
)

// A quota is a ResourceQuota as it will be during the rollout.
type quota struct {
	*corev1.ResourceQuota
	// used is how much of the quota is used by everything except the release's pods. The usage of objects outside the
	// release is included only if isLive is set, meaning that the quota was read from the live cluster.
	used   corev1.ResourceList
	isLive bool
	// isOwn is set if the release defines the quota. It then takes effect at some time during the operation.
	isOwn bool
}

// A charge is how much of one quota one object uses.
type charge struct {
	quota *quota
	usage corev1.ResourceList
}

// A shortage records that a charge would exceed a quota's limit for one resource.
type shortage struct {
	charge
	resource corev1.ResourceName
	used     corev1.ResourceList
}

// shortageAt returns the first resource that a charge would exceed, or nil.
func (c charge) shortageAt(used corev1.ResourceList) *shortage {
	total := quotav1.Mask(quotav1.Add(used, c.usage), quotav1.ResourceNames(c.usage))
	if fits, exceeded := quotav1.LessThanOrEqual(total, c.quota.Spec.Hard); !fits {
		return &shortage{c, slices.Min(exceeded), used}
	}
	return nil
}

func (s *shortage) String() string {
	needed, used, hard := s.usage[s.resource], s.used[s.resource], s.quota.Spec.Hard[s.resource]
	return fmt.Sprintf("the ResourceQuota %s limits %s to %s, and %s more would be needed with %s in use",
		s.quota.Name, s.resource, &hard, &needed, &used)
}

// times returns the charge for a number of equal objects.
func (c charge) times(count int) charge {
	total := c.usage.DeepCopy()
	for name, amount := range total {
		amount.Mul(int64(count))
		total[name] = amount
	}
	return charge{c.quota, total}
}

// readQuotas returns the quotas of the namespaces that the release has objects in.
func (r *rollout) readQuotas(ctx context.Context) []*quota {
	namespaces := sets.New[string]()
	for _, d := range r.manifests {
		namespaces.Insert(r.namespaceOf(d.Object()))
	}
	for _, w := range r.workloads {
		namespaces.Insert(w.namespace)
	}
	read := func(namespace string) []*quota { return r.quotasIn(ctx, namespace) }
	return slices.Concat(parallel.MapN(cluster.RequestsAtOnce, sets.List(namespaces), read)...)
}

func (r *rollout) quotasIn(ctx context.Context, namespace string) (quotas []*quota) {
	existing, isLive := r.list(ctx, cluster.QuotaAPI, namespace)
	own := r.inRelease(cluster.QuotaAPI, namespace)
	for _, object := range slices.Concat(own, existing) {
		name := cluster.NameOf(object)
		q := &quota{ResourceQuota: decode[corev1.ResourceQuota](object), isOwn: cluster.Named(own, name) != nil}
		isRemoved := !q.isOwn && r.Checker.Sending.Installed[r.Checker.Validator.Identify(object)] != nil
		isRepeat := slices.ContainsFunc(quotas, func(other *quota) bool { return other.Name == name })
		if q.ResourceQuota == nil || isRemoved || isRepeat {
			continue
		}
		if live := decode[corev1.ResourceQuota](cluster.Named(existing, name)); live != nil && isLive {
			q.used = live.Status.Used
			q.isLive = true
		}
		q.Namespace = namespace
		q.Status.Hard = q.Spec.Hard // the evaluators read the status
		quotas = append(quotas, q)
	}
	return quotas
}

// chargesFor returns an object's charge for each quota that applies to it.
func (r *rollout) chargesFor(evaluator quotav1.Evaluator, namespace string, object runtime.Object) (charges []charge) {
	for _, q := range r.quotas {
		if q.Namespace != namespace {
			continue
		} else if matches, _ := evaluator.Matches(q.ResourceQuota, object); matches {
			usage, _ := evaluator.Usage(object) // fails only for an object of another kind
			usage = quotav1.Mask(usage, quotav1.ResourceNames(q.Spec.Hard))
			charges = append(charges, charge{q, quotav1.RemoveZeros(usage)})
		}
	}
	return charges
}

// chargesOf is like chargesFor, for an object of any kind but Pod.
func (r *rollout) chargesOf(ctx context.Context, object map[string]any) []charge {
	namespace, untyped := r.namespaceOf(object), &unstructured.Unstructured{Object: object}
	switch api := cluster.APIOf(object); {
	case object == nil || api == podAPI:
	case api == claimAPI:
		if claim := decode[corev1.PersistentVolumeClaim](object); claim != nil {
			return r.chargesFor(claimEvaluator, namespace, r.withDefaultClass(ctx, claim))
		}
	case api == cluster.API{Version: "v1", Kind: "Service"}:
		if service := decode[corev1.Service](object); service != nil {
			return r.chargesFor(serviceEvaluator, namespace, service)
		}
	default:
		plural, _ := meta.UnsafeGuessKindToResource(untyped.GroupVersionKind())
		var alias corev1.ResourceName
		if plural.Group == "" {
			alias = corev1.ResourceName(plural.Resource) // as in "secrets" for "count/secrets"
		}
		return r.chargesFor(generic.NewObjectCountEvaluator(plural.GroupResource(), nil, alias), namespace, untyped)
	}
	return nil
}

// chargeObjects charges the quotas for everything but pods, and reports the first new object that no longer fits. A dry
// run cannot find this problem, because it does not count the release's other new objects.
func (r *rollout) chargeObjects(ctx context.Context) {
	if len(r.quotas) == 0 {
		return
	}
	var added []*renderer.Document
	for _, d := range r.manifests {
		previous, isLive := r.previousOf(ctx, d)
		if previous == nil && (isLive || r.Client == nil) {
			added = append(added, d)
		} else if previous != nil {
			r.refund(r.chargesOf(ctx, previous))
			r.charge(r.chargesOf(ctx, d.Object()))
		}
	}
	for _, d := range added {
		if s := r.chargeIfRoom(r.chargesOf(ctx, d.Object())); s != nil {
			message := fmt.Sprintf("%s does not fit together with the rest of the release: %s", d, s)
			path := kindPath
			if strings.HasSuffix(string(s.resource), string(corev1.ResourceRequestsStorage)) {
				path = fieldpath.New("spec", "resources", "requests", "storage")
			}
			p := r.report(d, rule.QuotaExceeded, path, message, "raise the quota, or ask for less")
			p.Warning = s.quota.isOwn || r.Plan.InPostRenderer || !r.mayFail(d)
		}
	}
	for _, w := range slices.Concat(r.workloads, r.removed) {
		if w.previous != nil && w.kind != cronJob {
			for _, c := range w.previous.template.charges {
				r.refund([]charge{c.times(w.previous.created)}) // the simulation adds these pods again
			}
		}
		r.chargeClaimTemplates(ctx, w)
		r.chargeReplicaSet(ctx, w)
	}
}

// chargeReplicaSet charges the quotas for the ReplicaSet that a Deployment creates for a new pod template.
func (r *rollout) chargeReplicaSet(ctx context.Context, w *workload) {
	if w.kind != deployment || !w.changes {
		return
	}
	set := map[string]any{"apiVersion": "apps/v1", "kind": "ReplicaSet"}
	set["metadata"] = map[string]any{"namespace": w.namespace}
	if s := r.chargeIfRoom(r.chargesOf(ctx, set)); s != nil {
		message := fmt.Sprintf("%s cannot create its new ReplicaSet, as %s", w, s)
		path := w.firstWritten(fieldpath.New("spec", "revisionHistoryLimit"), kindPath)
		r.report(w.document, rule.QuotaExceeded, path, message, "raise the quota, or delete old ReplicaSets")
	}
}

// chargeClaimTemplates charges the quotas for the PersistentVolumeClaims of a StatefulSet.
func (r *rollout) chargeClaimTemplates(ctx context.Context, w *workload) {
	for ordinal := range min(w.replicas, maxReplicas) {
		for _, c := range w.claims(ordinal) {
			charges := r.chargesFor(claimEvaluator, w.namespace, r.withDefaultClass(ctx, c.PersistentVolumeClaim))
			if len(charges) == 0 {
				continue
			} else if r.hasClaim(ctx, w, ordinal, c) {
				r.charge(slices.DeleteFunc(charges, func(c charge) bool { return c.quota.isLive }))
			} else if s := r.chargeIfRoom(charges); s != nil {
				message := fmt.Sprintf("the claim %s of %s will not be created, and nor will its pod: %s", c.Name, w, s)
				path := w.firstWritten(c.path.Child("spec", "resources", "requests", "storage"), c.path)
				r.report(w.document, rule.QuotaExceeded, path, message, "raise the quota, or ask for less")
				return
			}
		}
	}
}

func (r *rollout) charge(charges []charge) {
	for _, c := range charges {
		c.quota.used = quotav1.Add(c.quota.used, c.usage)
	}
}

// refund subtracts the charges of an existing object from the live quotas. The other quotas never counted that object.
func (r *rollout) refund(charges []charge) {
	for _, c := range charges {
		if c.quota.isLive {
			c.quota.used = quotav1.SubtractWithNonNegativeResult(c.quota.used, c.usage)
		}
	}
}

// chargeIfRoom applies all the charges if they fit. Otherwise it applies none, and returns the shortage.
func (r *rollout) chargeIfRoom(charges []charge) *shortage {
	for _, c := range charges {
		if s := c.shortageAt(c.quota.used); s != nil {
			return s
		}
	}
	r.charge(charges)
	return nil
}

// checkRequiredResources reports the containers that lack a request or a limit which a quota counts.
func (r *rollout) checkRequiredResources() {
	for _, w := range r.workloads {
		for _, c := range w.template.charges {
			if !w.startsPods() || c.quota.isOwn && w.phase == operation.PreHook {
				continue
			}
			counted := podEvaluator.MatchingResources(quotav1.ResourceNames(c.quota.Spec.Hard))
			err := podEvaluator.Constraints(counted, w.template.pod)
			if err == nil {
				continue
			}
			message := fmt.Sprintf("the ResourceQuota %s refuses the pods of %s: they %v (they will not be created)",
				c.quota.Name, w, err)
			const hint = "set these resources in each container, or give the namespace a LimitRange with defaults"
			p := r.report(w.document, rule.QuotaExceeded, w.incompleteResources(counted), message, hint)
			p.RefusesPods = true
			p.ServerText = []string{"failed quota: " + c.quota.Name}
			break
		}
	}
}

// incompleteResources returns the path of the resources of the first container that lacks one of the
// counted requests or limits.
func (w *workload) incompleteResources(counted []corev1.ResourceName) fieldpath.Path {
	for path, container := range w.containers() {
		alone := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
		if podEvaluator.Constraints(counted, alone) != nil {
			return path.Child("resources")
		}
	}
	return w.podPath()
}
