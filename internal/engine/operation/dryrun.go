package operation

import (
	"context"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/helmpatch"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/cluster"
)

const noAnswer = "it gave no answer"

// An answer is the result of the dry run of a step.
type answer struct {
	cluster.Answer
	// conclusive is set if the real request will get the same answer. Otherwise untried may hold the reason.
	conclusive bool
	untried    string
	// doubt, if set, says why a refusal is reported as a warning only.
	doubt string
}

// isRefused reports whether the real request is sure to be refused.
func (a answer) isRefused() bool { return a.Refusal != nil && a.doubt == "" }

// dryRun sends each step as Helm would, and returns the conclusive answers.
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
	if !s.read || s.id.Name == "" && !s.isHook() || s.phase == crdsFolder && s.live != nil && !f.Applies {
		return answer{}
	} else if reason := f.reasonNotToTry(s); reason != "" {
		return answer{untried: reason}
	}
	request, err := f.request(s)
	if err != nil {
		return answer{} // Helm cannot make the patch either, which the offline verdict explains
	} else if request.Method == cluster.Patch && request.Patch.Empty() {
		return answer{conclusive: true}
	}
	got, err := f.client.Try(ctx, request)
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
		}
	}
	if got.Refusal != nil && f.migrates(s) {
		return f.afterMigration(got)
	}
	return answer{Answer: got, conclusive: true}
}

// request returns the request that Helm sends for a step.
func (f *predictor) request(s *step) (r cluster.Request, err error) {
	r = cluster.Request{Reference: referenceTo(s.Document, f.Namespace), Object: f.withNamespace(s, s.Object())}
	if s.phase == manifest && f.ByHelm {
		r.Object = f.withOwnership(r.Object, f.Namespace)
	}
	resourceVersion := fieldpath.New("metadata", "resourceVersion")
	switch {
	case !f.ByHelm && r.Name != "":
		r.Method = cluster.Apply
		r.Strict, r.Force = true, true
	case f.Applies && (s.live == nil || !s.isDeletedFirst()) && r.Name != "":
		r.Method = cluster.Apply
		r.Strict, r.Force = true, f.ForceConflicts && !s.isHook()
	case s.live == nil || s.isHook():
		r.Method, r.Strict = cluster.Create, f.Applies
		r.Object = resourceVersion.Without(r.Object).(map[string]any)
	case f.ForceReplace:
		r.Method = cluster.Replace
		if fieldpath.As[string](r.Object, "metadata", "resourceVersion") == "" {
			current := fieldpath.As[string](s.live, "metadata", "resourceVersion")
			r.Object = resourceVersion.With(r.Object, current).(map[string]any)
		}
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

// withNamespace returns the object with the namespace of its request, or without one if its kind is cluster-wide.
func (f *predictor) withNamespace(s *step, object map[string]any) map[string]any {
	namespace := fieldpath.New("metadata", "namespace")
	if !f.client.Namespaced(apiOf(s.Document)) {
		return namespace.Without(withoutFilename(object)).(map[string]any)
	}
	return namespace.With(withoutFilename(object), referenceTo(s.Document, f.Namespace).Namespace).(map[string]any)
}

// migrates reports whether Helm 4 first moves the fields that it set earlier over to server-side
// apply. That is a real write, so a dry run cannot show what happens after it.
func (f *predictor) migrates(s *step) bool {
	return f.Applies && s.phase == manifest && f.Stored.ApplyMethod != "ssa" &&
		slices.ContainsFunc(fieldpath.As[[]any](s.live, "metadata", "managedFields"), func(entry any) bool {
			return fieldpath.As[string](entry, "manager") == cluster.Manager &&
				fieldpath.As[string](entry, "operation") == "Update"
		})
}

// afterMigration returns what is still certain of a refusal after that move: the conflicts
// with managers other than Helm.
func (f *predictor) afterMigration(got cluster.Answer) answer {
	if details := got.Refusal.Details; got.Refusal.Code == http.StatusConflict && details != nil {
		details.Causes = slices.DeleteFunc(details.Causes, func(cause metav1.StatusCause) bool {
			return strings.Contains(cause.Message, `"`+cluster.Manager+`"`)
		})
		if len(details.Causes) > 0 {
			return answer{Answer: got, conclusive: true}
		}
	}
	return answer{untried: "Helm first moves it to server-side apply"}
}
