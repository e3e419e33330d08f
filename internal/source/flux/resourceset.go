package flux

import (
	"fmt"
	"path"
	"strings"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
)

var resourceSetKind = deploy.Kind{Group: operatorGroup, Name: "ResourceSet"}

// expand builds the objects of a ResourceSet: each of its templates, for each set of inputs.
func (c *cluster) expand(t *deploy.Target) {
	spec := t.Declared.Get("spec")
	t.Helm = 4 // the operator uses server-side apply, as Helm 4 does
	t.Operation = operation.Operation{By: applier.FluxOperator, ServerSide: "true", ForceConflicts: true, Prune: true}
	inputSets, made := c.inputsOf(t), map[string]bool{}
	add := func(objects []placed.Value, rendered bool) (canGoOn bool) {
		for _, object := range objects {
			// A template that does not use the inputs gives the same object for every input set. Keep the first.
			id := strings.Join([]string{path.Dir(object.Text("apiVersion")), object.Text("kind"),
				object.Text("metadata", "namespace"), object.Text("metadata", "name")}, " ")
			if made[id] || operatorOption(object, "reconcile") == "disabled" {
				continue
			}
			made[id] = true
			if object = c.withCopiedData(t, object); object.Exists() {
				t.Objects = append(t.Objects, withCommonMetadata(withReadableLabels(t, object), spec))
			}
		}
		return rendered
	}
	for _, step := range append([]placed.Value{spec}, spec.Items("steps")...) {
		for _, resource := range step.Items("resources") {
			for _, inputs := range inputSets {
				if !add(inputs.renderResource(t, resource)) {
					break // the remaining inputs would probably fail in the same way
				}
			}
		}
		for _, inputs := range inputSets {
			if text := step.Get("resourcesTemplate"); text.Text() == "" || !add(inputs.renderDocuments(t, text)) {
				break
			}
		}
	}
	c.Index(t)
}

// withReadableLabels removes all of an object's labels if any label's value is not a string. The operator does the
// same, because it cannot read such labels when it adds its own.
func withReadableLabels(t *deploy.Target, object placed.Value) placed.Value {
	labels := object.Get("metadata", "labels")
	for _, key := range labels.Keys() {
		if _, isText := labels.Get(key).Data.(string); !isText && labels.Get(key).Exists() {
			t.Note("%s makes a %s that loses all its labels, since %s is not a string; add | quote", t.Name,
				object.Text("kind"), key)
			return object.Becomes(fieldpath.New("metadata", "labels").Without(object.Data))
		}
	}
	return object
}

func operatorOption(object placed.Value, name string) string {
	return object.Text("metadata", "annotations", operatorGroup+"/"+name)
}

// withCopiedData fills in the data of a ConfigMap or a Secret that has the operator's copyFrom annotation. It returns
// the zero Value if the object to copy from is not in the repository.
func (c *cluster) withCopiedData(t *deploy.Target, object placed.Value) placed.Value {
	from := operatorOption(object, "copyFrom")
	if from == "" && operatorOption(object, "convertKubeConfigFrom") == "" {
		return object
	}
	namespace, name, _ := strings.Cut(from, "/")
	original := c.Lookup(t, deploy.Reference{Kind: object.Text("kind"), Namespace: namespace, Name: name})
	if !original.Exists() {
		t.Note("the ConfigMaps and Secrets that a ResourceSet copies from the cluster were not checked")
		t.Incomplete = true
		return original
	}
	for _, field := range []string{"type", "data", "stringData", "binaryData"} {
		object = kustomize.Set(object, field, original.Get(field))
	}
	return object
}

// failTemplate records that a ResourceSet's template fails. If an unknown input caused the failure, the template is
// reported as unchecked instead.
func (s inputSet) failTemplate(t *deploy.Target, at placed.Value, reason, hint string) {
	if len(s.open) > 0 && deploy.IsUnknown(reason) {
		t.Failf(rule.UncheckedSource, at,
			"a template of %s was not checked: its structure depends on an input that only the cluster has", t.Name)
	} else {
		t.Fail(rule.InvalidBuild, at, fmt.Sprintf("the template of %s fails: %s", t.Name, reason), hint)
	}
}
