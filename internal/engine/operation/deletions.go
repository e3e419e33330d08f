package operation

import (
	"fmt"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// dataHeldBy describes, by kind, what is lost when an object is deleted.
var dataHeldBy = map[validate.Identity]string{
	{Kind: "PersistentVolumeClaim"}: "the data in its volume, unless that is set to be retained",
	{Kind: "PersistentVolume"}:      "its data, unless it is set to be retained",
	anyNamespace:                    "everything in it",
	anyCRD:                          "every object of its kind in the cluster",
}

func dataIn(id validate.Identity) string {
	return dataHeldBy[validate.Identity{Group: id.Group, Kind: id.Kind}]
}

// deletions reports the objects that hold data and that the upgrade deletes. When the program runs as a command, they
// are warnings. A post-renderer is the last chance to stop the deletion, so there they are errors.
func (f *predictor) deletions() []*renderer.Failure {
	incomplete := slices.ContainsFunc(f.Output.Failures, IsFatal)
	if !f.Upgrade || incomplete || slices.ContainsFunc(f.Documents, (*renderer.Document).Broken) {
		return nil // an object that seems to be gone may only have failed to render
	}
	return append(f.removedObjects(slices.Concat(f.manifests(), f.ignored)), f.recreatedHooks()...)
}

// removedObjects reports the objects with data that the installed release has, and that are not among those kept.
func (f *predictor) removedObjects(kept []*renderer.Document) (failures []*renderer.Failure) {
	if len(f.Installed) == 0 {
		return nil
	}
	// Helm also deletes an object that becomes a hook, or moves to crds/.
	staying := f.byIdentity(kept)
	for _, d := range f.Installed {
		id := f.Checker.Validator.Identify(d.Object())
		if dataIn(id) == "" || staying[id] != nil || f.PhaseOf(d) != Manifest {
			continue
		}
		object := f.currentState(d)
		if object == nil || f.Applier().Keep.On(object) || f.isIgnored(object) {
			continue
		}
		hint := "to keep it, first annotate it in the cluster with " + f.Applier().Keep.String()
		if !f.ByHelm && !f.Applier().IsController {
			hint = "this applies only if the tool that applies these manifests prunes objects"
		}
		isRetained := id.Kind == "PersistentVolume" &&
			fieldpath.As[string](object, "spec", "persistentVolumeReclaimPolicy") != "Delete"
		failures = append(failures, &renderer.Failure{
			Rule: rule.DeletesData, Origin: f.placeOfInstalled(d, kindPath), Object: headOf(d, id),
			Message: fmt.Sprintf("the upgrade deletes %s, and with it %s", d, dataIn(id)),
			Hint:    hint,
			Blocks:  f.InPostRenderer && !isRetained,
		})
	}
	return failures
}

// recreatedHooks reports the hooks that exist in the cluster, and that Helm deletes before it creates them again. If
// the hook's delete policy asks for the deletion, the result is only a warning.
func (f *predictor) recreatedHooks() (failures []*renderer.Failure) {
	for _, s := range f.steps {
		if !f.ByHelm || !s.isDeletedFirst() || s.live == nil || dataIn(s.id) == "" {
			continue
		}
		_, hasPolicy := annotationOf(s.Object(), deletePolicy)
		failures = append(failures, &renderer.Failure{
			Rule: rule.DeletesData, Origin: f.placeOfInstalled(s.Document, kindPath), Object: headOf(s.Document, s.id),
			Message: fmt.Sprintf("the upgrade deletes the hook %s to create it again, and with it %s", s, dataIn(s.id)),
			Hint:    "to keep it, make it a hook of the install only",
			Blocks:  f.InPostRenderer && !hasPolicy,
		})
	}
	return failures
}

// IsFatal reports whether a failure is an error, as opposed to a warning.
func IsFatal(failure *renderer.Failure) bool { return !failure.Warning() }

func headOf(d *renderer.Document, id validate.Identity) renderer.Head {
	head := d.Head()
	head.Namespace = id.Namespace
	return head
}
