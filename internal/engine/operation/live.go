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

// Helm marks the objects of a release with these.
const (
	managedBy        = "app.kubernetes.io/managed-by"
	releaseName      = "meta.helm.sh/release-name"
	releaseNamespace = "meta.helm.sh/release-namespace"
)

// readLive lists the steps, and reads the object that each will meet in the cluster.
func (f *predictor) readLive(ctx context.Context) {
	sending := &f.Checker.Sending
	for _, d := range f.Documents {
		if !d.Broken() && f.phaseOf(d) != never {
			s := &step{Document: d, id: f.Checker.Validator.Identify(d.Object()), phase: f.phaseOf(d)}
			if s.phase == manifest {
				s.installed = sending.Installed[s.id]
			}
			f.steps = append(f.steps, s)
		}
	}
	errs := parallel.MapN(cluster.RequestsAtOnce, f.steps, func(s *step) (err error) {
		if s.read = f.client.Serves(apiOf(s.Document)) && !f.Checker.Skips(s.Document); s.read && s.id.Name != "" {
			s.live, err = f.client.Get(ctx, s.reference(f.Namespace))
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
			delete(sending.Installed, s.id) // Helm creates it anew
			s.installed = nil
		case s.read && f.ByHelm && !s.isDeletedFirst():
			sending.Live[s.id] = s.live
			f.checkExisting(s)
		}
	}
}

func (f *predictor) unreadable(s *step, err error) {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case apierrors.IsForbidden(err) && f.Real && s.phase == manifest && !f.awaitsNamespace(s):
		f.report(s.Document, validate.Problem{Rule: rule.ClusterRefusal, Path: kindPath, Message: fmt.Sprintf("Helm may not read %s: %v", s, err)})
	case apierrors.IsForbidden(err):
		f.leaveUntried(s, "you may not read it")
	case answered || len(rest.IsValidPathSegmentName(s.id.Name+s.id.Namespace)) == 0: // else the name is reported
		f.leaveUntried(s, noAnswer)
	}
}

// checkExisting reports an object that is in Helm's way.
func (f *predictor) checkExisting(s *step) {
	switch {
	case s.isHook() && !f.Applies:
		f.report(s.Document, validate.Problem{
			Rule: rule.ClusterRefusal, Path: namePath, AtKey: true,
			Message: fmt.Sprintf("the hook %s exists already, and its delete policy leaves it there", s),
			Hint:    "add before-hook-creation to its helm.sh/hook-delete-policy, or delete the object",
		})
	case s.phase == manifest && s.installed == nil && !f.TakeOwnership && !f.owns(s.live) && !f.blind:
		f.report(s.Document, validate.Problem{
			Rule: rule.NotOwned, Path: namePath, AtKey: true,
			Message: fmt.Sprintf("%s exists already, and belongs to %s", s, ownerOf(s.live)),
			Hint:    "give it another name, or pass --take-ownership to make it this release's, which then also deletes it",
		})
	}
}

func (f *predictor) owns(live map[string]any) bool {
	name, _ := annotationOf(live, releaseName)
	namespace, _ := annotationOf(live, releaseNamespace)
	return fieldpath.As[string](live, "metadata", "labels", managedBy) == "Helm" && name == f.name() && namespace == f.Namespace
}

func ownerOf(live map[string]any) string {
	name, named := annotationOf(live, releaseName)
	namespace, _ := annotationOf(live, releaseNamespace)
	if !named || fieldpath.As[string](live, "metadata", "labels", managedBy) != "Helm" {
		return "no release"
	}
	return fmt.Sprintf("the release %s in the namespace %s", name, namespace)
}

// owned returns an object with Helm's marks on it.
func (f *predictor) owned(object map[string]any) map[string]any {
	marked := fieldpath.New("metadata", "labels", managedBy).With(object, "Helm")
	marked = fieldpath.New("metadata", "annotations", releaseName).With(marked, f.name())
	return fieldpath.New("metadata", "annotations", releaseNamespace).With(marked, f.Namespace).(map[string]any)
}
