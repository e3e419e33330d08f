package plan

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
)

// Losses returns a warning for each thing that an operation loses without failing. release is nil unless this
// program has rendered the documents.
func Losses(transitions []operation.Transition, release *renderer.Release, by *applier.Applier) []*renderer.Failure {
	var losses []*renderer.Failure
	for _, t := range transitions {
		switch {
		case t.Outcome == operation.Deleted && t.ID.Kind == "StatefulSet":
			losses = append(losses, abandonedClaims(t, transitions)...)
		case t.Outcome == operation.SkippedCRD && t.Before != nil:
			losses = append(losses, staleCRD(t)...)
		case t.Outcome == operation.Sent && t.ID.Kind == "Secret" && release != nil && t.After.Rendered():
			losses = append(losses, regeneratedSecret(t, release, by)...)
		}
	}
	return losses
}

func lossAt(id string, d *renderer.Document, path fieldpath.Path, message, hint string) *renderer.Failure {
	d = renderer.Trace([]*renderer.Document{d})[0]
	origin := d.Origin(d.Find(path).Key)
	return &renderer.Failure{Rule: id, Origin: origin, Object: d.Head(), Message: message, Hint: hint}
}

var namePath = fieldpath.New("metadata", "name")

// abandonedClaims reports a StatefulSet that replaces a deleted one, with the same containers and claim templates.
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

// regeneratedSecret reports the keys of a Secret that get a new random value, in place of the installed one.
func regeneratedSecret(t operation.Transition, r *renderer.Release, by *applier.Applier) (losses []*renderer.Failure) {
	eachSync := by.OnlyTemplates && by.IsController
	data, installed := secretData(t.After), secretData(t.Before)
	var keys []string
	for step, value := range fieldpath.Children(data) {
		if old, isInstalled := installed[step.Key]; eachSync || isInstalled && !reflect.DeepEqual(old, value) {
			keys = append(keys, step.Key)
		}
	}
	if len(keys) == 0 || !anyTemplate(r, drawsText) {
		return nil
	}
	// Trial renders repeat their certificates and salted hashes, so only random text differs between two of them.
	for range 2 {
		again := redoSecret(t.After, renderer.Change{})
		keys = slices.DeleteFunc(keys, func(key string) bool {
			return again == nil || reflect.DeepEqual(again[key], data[key])
		})
		if data = again; len(keys) == 0 {
			return nil
		}
	}
	pins := pinningValues(t.After)
	for _, key := range keys {
		message := fmt.Sprintf("the upgrade replaces %s of %s with a new random value", key, t.After)
		hint := "take it from a value, or read the installed Secret with lookup"
		if eachSync {
			message = fmt.Sprintf("%s of %s gets a new random value each time %s renders it", key, t.After, by.Name)
			hint = "take it from a value or from an existing Secret, since lookup finds nothing there"
		}
		if pin := pins[key]; pin != "" {
			hint = "set " + pin + " to keep it"
		}
		path := fieldpath.New("stringData", key)
		if path.At(t.After.Object()) == nil {
			path = fieldpath.New("data", key)
		}
		losses = append(losses, lossAt(rule.RegeneratedSecret, t.After, path, message, hint))
	}
	return losses
}

func drawsText(template string) bool {
	return strings.Contains(template, "rand") || strings.Contains(template, "uuidv4")
}

// secretData returns the data of a Secret as the server stores it. The document may be nil.
func secretData(d *renderer.Document) map[string]any {
	if d == nil {
		return nil
	}
	return fieldpath.As[map[string]any](normalize(d.Object()), "data")
}

// redoSecret returns the data that a Secret has in a trial render, or nil if that fails.
func redoSecret(d *renderer.Document, change renderer.Change) map[string]any {
	documents, _ := d.Release().Redo(change, d.Template) // a failure gives no documents
	return secretData(index(documents)[keyOf(d)])
}

var secretValue = regexp.MustCompile(`(?i)(password|pass|secret|key|token|cookie|salt)$`)

// pinningValues returns, by key of a Secret, the empty value that supplies that key once it is set. It sets all
// candidates to different texts in one trial render, and looks where they appear.
func pinningValues(d *renderer.Document) map[string]string {
	var values any = d.Release().Values()
	candidates := map[string]string{}
	for key, value := range fieldpath.Walk(d.Release().Values()) {
		name := strings.ToLower(key.String())
		isExcluded := strings.Contains(name, "existing") || strings.Contains(name, "global.")
		if (value == nil || value == "") && secretValue.MatchString(name) && !isExcluded {
			text := fmt.Sprintf("pinned%026d", len(candidates))
			candidates[base64.StdEncoding.EncodeToString([]byte(text))] = key.String()
			values = key.With(values, text)
		}
	}
	pins := map[string]string{}
	for key, value := range redoSecret(d, renderer.Change{Values: values.(map[string]any)}) {
		pins[key] = candidates[fieldpath.String(value)]
	}
	return pins
}
