package operation

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/validate"
)

// Helm records which release owns an object in this label and these two annotations.
const (
	managedBy        = "app.kubernetes.io/managed-by"
	releaseName      = "meta.helm.sh/release-name"
	releaseNamespace = "meta.helm.sh/release-namespace"
)

// readLive builds the list of steps, and reads the current object for each from the cluster.
func (f *predictor) readLive(ctx context.Context) {
	sending := &f.Checker.Sending
	for _, d := range f.Documents {
		if !d.Broken() && f.PhaseOf(d) != Never {
			s := &step{Document: d, id: f.Checker.Validator.Identify(d.Object()), phase: f.PhaseOf(d)}
			if s.phase == Manifest {
				s.installed = sending.Installed[s.id]
			}
			f.steps = append(f.steps, s)
		}
	}
	errs := parallel.MapN(cluster.RequestsAtOnce, f.steps, func(s *step) (err error) {
		s.read = f.client.Serves(apiOf(s.Document)) && !f.Checker.Skips(s.Document)
		if s.read && s.id.Name != "" {
			s.live, err = f.client.Get(ctx, referenceTo(s.Document, f.Namespace))
			s.read = err == nil
		}
		return err
	})
	sending.Live = map[validate.Identity]map[string]any{}
	for i, s := range f.steps {
		switch {
		case errs[i] != nil:
			f.unreadable(s, errs[i])
		case s.read && s.live == nil:
			delete(sending.Installed, s.id) // it was deleted, so Helm creates it again
			s.installed = nil
		case s.read && f.ByHelm && !f.reinstalls && !s.isDeletedFirst():
			sending.Live[s.id] = s.live
			f.checkExisting(s)
		}
	}
}

func (f *predictor) unreadable(s *step, err error) {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case apierrors.IsForbidden(err) && f.Real && s.phase == Manifest && !f.awaitsNamespace(s):
		message := fmt.Sprintf("Helm may not read %s: %v", s, err)
		f.report(s.Document, validate.Problem{Rule: rule.ClusterRefusal, Path: kindPath, Message: message})
	case apierrors.IsForbidden(err):
		f.leaveUntried(s, "you may not read it")
	case answered || len(rest.IsValidPathSegmentName(s.id.Name+s.id.Namespace)) == 0: // a bad name has its own error
		f.leaveUntried(s, noAnswer)
	}
}

// checkExisting reports an existing object that makes Helm fail: a left-over hook, or an object of another owner.
func (f *predictor) checkExisting(s *step) {
	switch {
	case s.isHook() && !f.Applies:
		f.report(s.Document, validate.Problem{
			Rule: rule.ClusterRefusal, Path: namePath, AtKey: true,
			Message: fmt.Sprintf("the hook %s exists already, and its delete policy keeps Helm from deleting it", s),
			Hint:    "add before-hook-creation to its helm.sh/hook-delete-policy, or delete the object",
		})
	case s.phase == Manifest && s.installed == nil && !f.TakeOwnership && !f.historyUnknown &&
		ownerOf(s.live) != describeRelease(f.name(), f.Namespace):
		f.report(s.Document, validate.Problem{
			Rule: rule.NotOwned, Path: namePath, AtKey: true,
			Message: fmt.Sprintf("%s exists already, and belongs to %s", s, ownerOf(s.live)),
			Hint:    "give it another name, or pass --take-ownership to adopt it; helm uninstall then deletes it",
		})
	}
}

// ownerOf describes the release that owns a live object.
func ownerOf(live map[string]any) string {
	name, named := annotationOf(live, releaseName)
	namespace, _ := annotationOf(live, releaseNamespace)
	if !named || fieldpath.As[string](live, "metadata", "labels", managedBy) != "Helm" {
		return "no release"
	}
	return describeRelease(name, namespace)
}

func describeRelease(name, namespace string) string {
	return fmt.Sprintf("the release %s in the namespace %s", name, namespace)
}

// withOwnership returns a copy of an object with the label and annotations that mark it as this release's.
func (p *Plan) withOwnership(object map[string]any, namespace string) map[string]any {
	marked := fieldpath.New("metadata", "labels", managedBy).With(object, "Helm")
	marked = fieldpath.New("metadata", "annotations", releaseName).With(marked, p.name())
	return fieldpath.New("metadata", "annotations", releaseNamespace).With(marked, namespace).(map[string]any)
}
