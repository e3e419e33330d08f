package admission

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/validate"
)

const claimKind = "PersistentVolumeClaim"

// limitRanges returns the LimitRanges in the object's namespace. A LimitRange in the release replaces the cluster's
// LimitRange of the same name. A LimitRange that the upgrade deletes is left out.
func (r *review) limitRanges() (ranges []*corev1.LimitRange) {
	existing, _ := r.existing(cluster.LimitRangeAPI)
	existing = slices.DeleteFunc(slices.Clone(existing), func(object map[string]any) bool {
		api, name := cluster.LimitRangeAPI, cluster.NameOf(object)
		return cluster.Named(r.installed.of(api), name) != nil && cluster.Named(r.own.of(api), name) == nil
	})
	objects := slices.Concat(existing, r.present.of(cluster.LimitRangeAPI))
	objects = slices.DeleteFunc(objects, func(object map[string]any) bool {
		return r.validator.Identify(object).Namespace != r.id.Namespace
	})
	for _, object := range byName(objects) {
		ranges = append(ranges, decodeWithDefaults[corev1.LimitRange](object))
	}
	return ranges
}

// claims returns the object itself if it is a PersistentVolumeClaim, or the PersistentVolumeClaims from a StatefulSet's
// volumeClaimTemplates.
func (r *review) claims() (claims []subject) {
	switch {
	case r.id.Group == "" && r.id.Kind == claimKind:
		return []subject{{object: r.request.Object}}
	case r.id.Group == "apps" && r.id.Kind == "StatefulSet":
		for i, template := range fieldpath.As[[]any](r.request.Object, "spec", "volumeClaimTemplates") {
			claim := map[string]any{"kind": claimKind, "spec": fieldpath.As[any](template, "spec")}
			claims = append(claims, subject{claim, fieldpath.New("spec", "volumeClaimTemplates").Item(i)})
		}
	}
	return claims
}

func (r *review) checkClaimLimits() {
	claims := r.claims()
	if len(claims) == 0 {
		return
	} else if _, sent := r.submit(r.request); !sent && !claims[0].isFromTemplate() {
		return
	}
	for _, limits := range r.limitRanges() {
		for _, claim := range claims {
			typed := convert[core.PersistentVolumeClaim](cluster.Decode[corev1.PersistentVolumeClaim](claim.object))
			if reasons := reasonsOf(limitranger.PersistentVolumeClaimValidateLimitFunc(limits, typed)); reasons != nil {
				r.reportExceeded(claim, limits, fieldpath.New("spec", "resources", "requests", "storage"), reasons)
			}
		}
	}
}

// checkPodLimits checks a pod against the LimitRanges. It returns the pod with their default requests and limits.
func (r *review) checkPodLimits(pod subject) map[string]any {
	ranges := r.limitRanges()
	if len(ranges) == 0 || !pod.isFromTemplate() && !r.creates() {
		return pod.object
	}
	defaulted := cluster.Encode(withDefaultResources(cluster.Decode[corev1.Pod](pod.object), ranges))
	defaulted["apiVersion"], defaulted["kind"] = pod.object["apiVersion"], pod.object["kind"]
	if !r.checkDefaulted(pod, defaulted) {
		return defaulted
	}
	for _, limits := range ranges {
		// The server's message does not name the container, so check each container on its own.
		for _, container := range containersOf(defaulted) {
			fields, _ := container.Get(defaulted)
			r.reportQuantities(pod, limits, container.Child("resources"), func(without fieldpath.Path) []string {
				inContainer := without[min(len(without), containerDepth):]
				alone := map[string]any{"spec": map[string]any{"containers": []any{inContainer.Without(fields)}}}
				return exceeded(limits, corev1.LimitTypeContainer, alone)
			})
		}
		r.reportQuantities(pod, limits, fieldpath.New("spec"), func(without fieldpath.Path) []string {
			return exceeded(limits, corev1.LimitTypePod, without.Without(defaulted).(map[string]any))
		})
	}
	return defaulted
}

// WithDefaultResources returns one of a workload's pods with the default requests and limits of its namespace.
func (c Chain) WithDefaultResources(v *validate.Validator, workload map[string]any, pod *corev1.Pod) *corev1.Pod {
	return withDefaultResources(pod, c.newReview(v, validate.Request{Object: workload}).limitRanges())
}

func withDefaultResources(pod *corev1.Pod, ranges []*corev1.LimitRange) *corev1.Pod {
	if len(ranges) == 0 {
		return pod
	}
	typed := convert[core.Pod](pod)
	for _, limits := range ranges {
		_ = limitranger.PodMutateLimitFunc(limits, typed) // never fails
	}
	return convert[corev1.Pod](typed)
}

// checkDefaulted reports whether a pod is still valid with the LimitRanges' defaults, and adds an objection if it is
// not. For example, a pod is invalid if it requests more than the default limit.
func (r *review) checkDefaulted(pod subject, defaulted map[string]any) (valid bool) {
	problems, _ := r.validator.Check(defaulted)
	valid = true
	for _, p := range problems {
		inResources := inContainers(p.Path) && len(p.Path) > containerDepth && p.Path[containerDepth].Key == "resources"
		if p.Warning || !inResources {
			continue
		}
		resources := p.Path[:containerDepth+1]
		written, _ := resources.Get(pod.object)
		complete, _ := resources.Get(defaulted)
		if reflect.DeepEqual(written, complete) {
			continue
		}
		valid = false
		message := fmt.Sprintf("the defaults of a LimitRange make %s invalid: the requests %s do not fit the limits %s",
			r.titleOf(pod), quantities(complete, "requests"), quantities(complete, "limits"))
		const hint = "set both the request and the limit"
		r.refuse(pod, Objection{
			validate.Problem{Rule: rule.LimitRange, Path: p.Path, Message: message, Hint: hint},
			Details{ServerText: []string{resources.String()}},
		})
	}
	return valid
}

// quantities formats the requests or limits of a container, as in "cpu=2, memory=1Gi".
func quantities(resources any, field string) string {
	var texts []string
	for step, amount := range fieldpath.Children(fieldpath.As[any](resources, field)) {
		texts = append(texts, fmt.Sprintf("%s=%v", step.Key, amount))
	}
	return strings.Join(texts, ", ")
}

// reportQuantities reports the reasons why a LimitRange rejects the pod. Each reason is reported at the first
// request or limit under the path top whose removal makes that reason go away. Any remaining reasons concern a
// quantity that the manifest does not set, and are reported at top. reasonsWithout must return the reasons for the
// pod with the given path removed.
func (r *review) reportQuantities(
	pod subject, limits *corev1.LimitRange, top fieldpath.Path, reasonsWithout func(fieldpath.Path) []string,
) {
	left := reasonsWithout(nil)
	if len(left) == 0 {
		return
	}
	under, _ := top.Get(pod.object)
	for inner := range fieldpath.Walk(under) {
		path := top.Join(inner)
		if !slices.Contains([]string{"limits", "requests"}, path.Parent().Field()) || !r.isWritten(pod, path) {
			continue
		}
		remaining := reasonsWithout(path)
		resolved := slices.DeleteFunc(slices.Clone(left), func(reason string) bool {
			return slices.Contains(remaining, reason)
		})
		if len(resolved) > 0 {
			r.reportExceeded(pod, limits, path, resolved)
			left = slices.DeleteFunc(left, func(reason string) bool { return slices.Contains(resolved, reason) })
		}
	}
	// An unset request defaults to the limit, so fixing the limit also fixes the request. Do not report both.
	blamed := func(o Objection) bool { return o.Rule == rule.LimitRange && o.Path.Within(pod.template.Join(top)) }
	if len(left) > 0 && !slices.ContainsFunc(r.objections, blamed) {
		r.reportExceeded(pod, limits, top, left)
	}
}

// exceeded checks a Pod against a LimitRange's limits of one type, and returns the reasons for rejecting it.
func exceeded(limits *corev1.LimitRange, kind corev1.LimitType, pod map[string]any) []string {
	part := &corev1.LimitRange{}
	part.Spec.Limits = slices.DeleteFunc(slices.Clone(limits.Spec.Limits), func(item corev1.LimitRangeItem) bool {
		return item.Type != kind
	})
	return reasonsOf(limitranger.PodValidateLimitFunc(part, convert[core.Pod](cluster.Decode[corev1.Pod](pod))))
}

func reasonsOf(err error) (reasons []string) {
	if all, is := errors.AsType[utilerrors.Aggregate](err); is {
		for _, err := range all.Errors() {
			reasons = append(reasons, err.Error())
		}
	}
	slices.Sort(reasons)
	return slices.Compact(reasons)
}

func (r *review) reportExceeded(s subject, limits *corev1.LimitRange, path fieldpath.Path, reasons []string) {
	text := strings.Join(strings.Fields(strings.Join(reasons, "; ")), " ")
	message := fmt.Sprintf("the LimitRange %s refuses %s: %s", limits.Name, r.titleOf(s), text)
	problem := validate.Problem{Rule: rule.LimitRange, Path: path, Message: message}
	r.refuse(s, Objection{problem, Details{ServerText: reasons[:1]}})
}

// convert converts between the versioned type of a core kind and the internal type that admission plugins use.
func convert[T any](from runtime.Object) *T {
	to := new(T)
	_ = legacyscheme.Scheme.Convert(from, to, nil) // cannot fail for a valid object
	return to
}
