package operation

import (
	"context"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"helm-validate/internal/base/apistatus"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/helmpatch"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/cluster"
)

const noAnswer = "it gave no answer"

// An answer is the result of the dry run of a step.
type answer struct {
	cluster.Answer
	// conclusive is set if the real request will get the same answer. If it is false, untried may say why,
	// for a note in the report.
	conclusive bool
	untried    string
	// doubt, if set, says why a refusal is reported as a warning only.
	doubt string
}

// isRefused reports whether the real request is sure to be refused.
func (a answer) isRefused() bool { return a.Refusal != nil && a.doubt == "" }

// dryRun sends each step as a dry run, in the way that the applier (Helm, Flux or Argo CD) would send it. It returns
// the conclusive answers.
func (f *predictor) dryRun(ctx context.Context) map[*step]answer {
	answers := map[*step]answer{}
	for i, a := range parallel.MapN(cluster.RequestsAtOnce, f.steps, func(s *step) answer { return f.try(ctx, s) }) {
		if a.conclusive {
			answers[f.steps[i]] = a
		} else if a.untried != "" {
			f.leaveUntried(f.steps[i], a.untried)
		}
	}
	return answers
}

func (f *predictor) try(ctx context.Context, s *step) answer {
	if !s.read || s.id.Name == "" && !s.isHook() || s.phase == CRDsFolder && s.live != nil && !f.Applies {
		return answer{}
	} else if f.Applier().ObeysLiveMarkers && f.isIgnored(s.live) {
		return answer{untried: f.Applier().Name + " leaves it alone"}
	} else if reason := f.reasonNotToTry(s); reason != "" {
		return answer{untried: reason}
	}
	request, err := f.request(s, s.Object())
	if err != nil {
		return answer{} // Helm cannot make the patch either, and the offline check reports why
	} else if request.Method == cluster.Patch && request.Patch.Empty() {
		return answer{Answer: cluster.Answer{Object: s.live}, conclusive: true}
	}
	got, err := f.client.Try(ctx, request)
	if isPortTaken(got) {
		if got, err = f.tryOwnNodePorts(ctx, s); err == nil && !isPortTaken(got) {
			return answer{untried: "a dry run picks node ports differently"}
		}
	}
	switch {
	case err != nil:
		return answer{untried: noAnswer}
	case got.Refusal == nil:
	case s.isDeletedFirst() && got.Refusal.Reason == metav1.StatusReasonAlreadyExists:
		got.Refusal = nil // the server checks this last, so the object has passed all other checks
	default:
		if reason := f.reasonToDoubt(s, got.Refusal); reason != "" {
			return answer{untried: reason}
		}
		if f.awaitsEarlierObject(s, got.Refusal) {
			return answer{Answer: got, conclusive: true, doubt: "the operation may create what is missing first"}
		} else if f.Applier().IsController && apistatus.LacksNamespace(got.Refusal) {
			return answer{Answer: got, conclusive: true, doubt: "another part of the repository may add it"}
		}
	}
	if got.Refusal != nil && request.Method == cluster.Apply && f.migrates(s) {
		return f.afterMigration(got)
	}
	return answer{Answer: got, conclusive: true}
}

// request returns the request that the applier sends for a step with an object.
func (f *predictor) request(s *step, object map[string]any) (r cluster.Request, err error) {
	r = cluster.Request{
		Reference: referenceTo(s.Document, f.Namespace),
		Manager:   f.Applier().Manager,
		Object:    f.withNamespace(s, object),
	}
	if s.phase == Manifest && f.ByHelm {
		r.Object = f.withOwnership(r.Object, f.Namespace)
	}
	switch {
	case f.Applier().UsesLastApplied:
		return f.asKubectl(s, r)
	case !f.ByHelm && r.Name != "":
		r.Method = cluster.Apply
		r.Strict, r.Force = true, true
	case f.Applies && (s.live == nil || !s.isDeletedFirst()) && r.Name != "":
		r.Method = cluster.Apply
		r.Strict, r.Force = true, f.ForceConflicts && !s.isHook()
	case s.live == nil || s.isHook():
		r.Method, r.Strict = cluster.Create, f.Applies
		r.Object = resourceVersionPath.Without(r.Object).(map[string]any)
	case f.ForceReplace:
		r.Method, r.Object = cluster.Replace, withVersionOf(s.live, r.Object)
	default:
		original := r.Object // for an object that Helm adopts
		if s.installed != nil {
			original = f.withNamespace(s, s.installed)
		}
		r.Method = cluster.Patch
		r.Patch, err = helmpatch.ClientSide(original, r.Object, s.live, f.Install && f.TakeOwnership)
	}
	return r, err
}

// asKubectl completes a request as kubectl's create, replace or apply would send it.
func (f *predictor) asKubectl(s *step, r cluster.Request) (_ cluster.Request, err error) {
	isNew := s.live == nil || s.isDeletedFirst()
	switch object := s.Object(); {
	case f.appliesOnServer(object) && !f.replaces(object) && !s.isDeletedFirst() && r.Name != "":
		r.Method, r.Force = cluster.Apply, true
	case isNew:
		r.Method, r.Object = cluster.Create, resourceVersionPath.Without(r.Object).(map[string]any)
	case f.replaces(object):
		r.Method, r.Object = cluster.Replace, withVersionOf(s.live, r.Object)
	default:
		original := map[string]any{}
		if applied, has := annotationOf(s.live, corev1.LastAppliedConfigAnnotation); has {
			err = json.Unmarshal([]byte(applied), &original)
		}
		if err == nil {
			r.Method = cluster.Patch
			r.Patch, err = helmpatch.ClientSide(original, r.Object, s.live, true)
		}
	}
	return r, err
}

var resourceVersionPath = fieldpath.New("metadata", "resourceVersion")

// withVersionOf returns an object with the resourceVersion of the live one, unless it states its own.
func withVersionOf(live, object map[string]any) map[string]any {
	if fieldpath.As[string](object, "metadata", "resourceVersion") != "" {
		return object
	}
	return resourceVersionPath.With(object, resourceVersionPath.At(live)).(map[string]any)
}

// withNamespace returns the object with the namespace of its request, or without one if its kind is cluster-wide.
func (f *predictor) withNamespace(s *step, object map[string]any) map[string]any {
	namespace := fieldpath.New("metadata", "namespace")
	if !f.client.Namespaced(apiOf(s.Document)) {
		return namespace.Without(withoutFilename(object)).(map[string]any)
	}
	return namespace.With(withoutFilename(object), referenceTo(s.Document, f.Namespace).Namespace).(map[string]any)
}

// migrates reports whether the applier first rewrites the object's managedFields, to take over the fields of an earlier
// client-side apply. That is a real write, so a dry run cannot show what happens after it.
func (f *predictor) migrates(s *step) bool {
	return (f.ByHelm || f.Applier().IsController) && s.phase == Manifest && f.Stored.ApplyMethod != "ssa" &&
		slices.ContainsFunc(fieldpath.As[[]any](s.live, "metadata", "managedFields"), func(entry any) bool {
			return fieldpath.As[string](entry, "manager") == f.Applier().AdoptedManager &&
				fieldpath.As[string](entry, "operation") == "Update"
		})
}

// afterMigration returns the part of a refusal that still holds after the applier has moved the fields to server-side
// apply: the conflicts with other field managers.
func (f *predictor) afterMigration(got cluster.Answer) answer {
	if details := got.Refusal.Details; got.Refusal.Code == http.StatusConflict && details != nil {
		details.Causes = slices.DeleteFunc(details.Causes, func(cause metav1.StatusCause) bool {
			return strings.Contains(cause.Message, `"`+f.Applier().AdoptedManager+`"`)
		})
		if len(details.Causes) > 0 {
			return answer{Answer: got, conclusive: true}
		}
	}
	return answer{untried: f.Applier().Name + " first moves it to server-side apply"}
}
