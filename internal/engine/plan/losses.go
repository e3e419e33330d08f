package plan

import (
	"fmt"
	"reflect"
	"slices"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
)

// Losses returns warnings about what a successful operation silently loses: the data of a renamed StatefulSet, changes
// to crds/, and generated passwords. release is nil unless this program has rendered the documents.
func Losses(transitions []operation.Transition, release *renderer.Release, by *applier.Applier) []*renderer.Failure {
	var losses []*renderer.Failure
	for _, t := range transitions {
		switch {
		case t.Outcome == operation.Deleted && t.ID.Kind == "StatefulSet":
			losses = append(losses, abandonedClaims(t, transitions)...)
		case t.Outcome == operation.SkippedCRD && t.Before != nil:
			losses = append(losses, staleCRD(t)...)
		}
	}
	if release != nil {
		losses = append(losses, regenerated(transitions, release, by)...)
	}
	return losses
}

// lossAt returns a warning at the line that prints a field of a document.
func lossAt(id string, d *renderer.Document, path fieldpath.Path, message, hint string) *renderer.Failure {
	d = renderer.Trace([]*renderer.Document{d})[0]
	origin := d.Origin(d.Find(path).Key)
	return &renderer.Failure{Rule: id, Origin: origin, Object: d.Head(), Message: message, Hint: hint}
}

var namePath = fieldpath.New("metadata", "name")

// abandonedClaims reports a new StatefulSet that replaces a deleted one, and so starts with new, empty
// PersistentVolumeClaims. It counts as a replacement if the two share the name of a container and of a
// volumeClaimTemplate.
func abandonedClaims(deleted operation.Transition, transitions []operation.Transition) []*renderer.Failure {
	share := func(a, b *renderer.Document, list, name fieldpath.Path) bool {
		return slices.ContainsFunc(fieldpath.As[[]any](list.At(a.Object())), func(x any) bool {
			return slices.ContainsFunc(fieldpath.As[[]any](list.At(b.Object())), func(y any) bool {
				return fieldpath.String(name.At(x)) == fieldpath.String(name.At(y))
			})
		})
	}
	for _, t := range transitions {
		isNew := t.Outcome == operation.Sent && t.ID.Kind == "StatefulSet" && t.Before == nil && t.Live == nil
		if isNew && share(deleted.Before, t.After, fieldpath.New("spec", "volumeClaimTemplates"), namePath) &&
			share(deleted.Before, t.After, podTemplate.Child("spec", "containers"), fieldpath.New("name")) {
			message := fmt.Sprintf("%s replaces %s, and starts on new, empty claims", t.After, deleted.Before)
			const hint = "claims are named after their StatefulSet, so keep its name and namespace, or copy the data"
			return []*renderer.Failure{lossAt(rule.AbandonedClaims, t.After, namePath, message, hint)}
		}
	}
	return nil
}

// staleCRD reports a CRD in crds/ that has changed since the installed version of the chart.
func staleCRD(t operation.Transition) []*renderer.Failure {
	if t.Before.Text == t.After.Text || reflect.DeepEqual(t.Before.Object()["spec"], t.After.Object()["spec"]) {
		return nil
	}
	message := fmt.Sprintf("%s has changed, but an upgrade does not apply crds/", t.After)
	const hint = "apply it first with kubectl apply --server-side, or the cluster drops the fields that are new"
	return []*renderer.Failure{lossAt(rule.StaleCRD, t.After, namePath, message, hint)}
}
