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

// limitRanges returns those of the object's namespace. The release's own replace the cluster's.
func (r *review) limitRanges() (ranges []*corev1.LimitRange) {
	objects := slices.Concat(r.Cluster.of(cluster.LimitRangeAPI), r.present.of(cluster.LimitRangeAPI))
	objects = slices.DeleteFunc(objects, func(object map[string]any) bool { return r.validator.Identify(object).Namespace != r.id.Namespace })
	for _, object := range byName(objects) {
		ranges = append(ranges, stored[corev1.LimitRange](object))
	}
	return ranges
}

// claims returns the object if it is a claim, or else those that it has templates for.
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
	} else if _, sent := r.submit(r.request); !sent && !claims[0].isMadeLater() {
		return
	}
	for _, limits := range r.limitRanges() {
		for _, claim := range claims {
			typed := convert[core.PersistentVolumeClaim](decode[corev1.PersistentVolumeClaim](claim.object))
			if reasons := reasonsOf(limitranger.PersistentVolumeClaimValidateLimitFunc(limits, typed)); reasons != nil {
				r.exceeds(claim, limits, fieldpath.New("spec", "resources", "requests", "storage"), reasons)
			}
		}
	}
}

// checkPodLimits returns the pod with the requests and limits that the ranges fill in.
func (r *review) checkPodLimits(pod subject) map[string]any {
	ranges := r.limitRanges()
	if len(ranges) == 0 || !pod.isMadeLater() && !r.creates() {
		return pod.object
	}
	typed := convert[core.Pod](decode[corev1.Pod](pod.object))
	for _, limits := range ranges {
		_ = limitranger.PodMutateLimitFunc(limits, typed) // which never fails
	}
	filled, err := runtime.DefaultUnstructuredConverter.ToUnstructured(convert[corev1.Pod](typed))
	if err != nil {
		return pod.object
	}
	filled["apiVersion"], filled["kind"] = pod.object["apiVersion"], pod.object["kind"]
	if !r.checkFilled(pod, filled) {
		return filled
	}
	for _, limits := range ranges {
		// The server's words do not name the container, so each is tried alone.
		for _, container := range containersOf(filled) {
			fields, _ := container.Get(filled)
			r.blameAmounts(pod, limits, container.Child("resources"), func(without fieldpath.Path) []string {
				alone := map[string]any{"spec": map[string]any{"containers": []any{without[min(len(without), containerDepth):].Without(fields)}}}
				return exceeded(limits, corev1.LimitTypeContainer, alone)
			})
		}
		r.blameAmounts(pod, limits, fieldpath.New("spec"), func(without fieldpath.Path) []string {
			return exceeded(limits, corev1.LimitTypePod, without.Without(filled).(map[string]any))
		})
	}
	return filled
}

// checkFilled reports whether a pod is still valid with its defaults. It is not if it
// requests more than the default limit.
func (r *review) checkFilled(pod subject, filled map[string]any) (valid bool) {
	problems, _ := r.validator.Check(filled)
	valid = true
	for _, p := range problems {
		if p.Warning || !inContainers(p.Path) || len(p.Path) <= containerDepth || p.Path[containerDepth].Key != "resources" {
			continue
		}
		resources := p.Path[:containerDepth+1]
		written, _ := resources.Get(pod.object)
		complete, _ := resources.Get(filled)
		if reflect.DeepEqual(written, complete) {
			continue
		}
		valid = false
		message := fmt.Sprintf("the defaults of a LimitRange make %s invalid: the requests %s do not fit the limits %s",
			r.titleOf(pod), amounts(complete, "requests"), amounts(complete, "limits"))
		r.refuse(pod, Objection{
			validate.Problem{Rule: rule.LimitRange, Path: p.Path, Message: message, Hint: "set both the request and the limit"},
			Grounds{Echo: []string{resources.String()}},
		})
	}
	return valid
}

// amounts is such as cpu=2, memory=1Gi.
func amounts(resources any, field string) string {
	var texts []string
	for step, amount := range fieldpath.Children(fieldpath.As[any](resources, field)) {
		texts = append(texts, fmt.Sprintf("%s=%v", step.Key, amount))
	}
	return strings.Join(texts, ", ")
}

// blameAmounts gives each reason to the first amount under a path without which it changes.
// What is left is about an amount that is not written, and goes to the path itself.
func (r *review) blameAmounts(pod subject, limits *corev1.LimitRange, top fieldpath.Path, reasonsWithout func(fieldpath.Path) []string) {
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
		if ended := slices.DeleteFunc(slices.Clone(left), func(reason string) bool { return slices.Contains(remaining, reason) }); len(ended) > 0 {
			r.exceeds(pod, limits, path, ended)
			left = slices.DeleteFunc(left, func(reason string) bool { return slices.Contains(ended, reason) })
		}
	}
	// A request that is not written is a copy of the limit, and goes when that is mended.
	blamed := func(o Objection) bool { return o.Rule == rule.LimitRange && o.Path.Within(pod.template.Join(top)) }
	if len(left) > 0 && !slices.ContainsFunc(r.objections, blamed) {
		r.exceeds(pod, limits, top, left)
	}
}

// exceeded applies a range's limits of one type to a Pod.
func exceeded(limits *corev1.LimitRange, kind corev1.LimitType, pod map[string]any) []string {
	part := &corev1.LimitRange{}
	part.Spec.Limits = slices.DeleteFunc(slices.Clone(limits.Spec.Limits), func(item corev1.LimitRangeItem) bool { return item.Type != kind })
	return reasonsOf(limitranger.PodValidateLimitFunc(part, convert[core.Pod](decode[corev1.Pod](pod))))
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

func (r *review) exceeds(s subject, limits *corev1.LimitRange, path fieldpath.Path, reasons []string) {
	words := strings.Join(strings.Fields(strings.Join(reasons, "; ")), " ")
	message := fmt.Sprintf("the LimitRange %s refuses %s: %s", limits.Name, r.titleOf(s), words)
	r.refuse(s, Objection{validate.Problem{Rule: rule.LimitRange, Path: path, Message: message}, Grounds{Echo: reasons[:1]}})
}

// convert goes between the published type of a core kind and the one that the server's plugins take.
func convert[T any](from runtime.Object) *T {
	to := new(T)
	_ = legacyscheme.Scheme.Convert(from, to, nil) // a valid object converts
	return to
}
