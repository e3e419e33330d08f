package admission

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// This file detects when a policy reads something that the real cluster has, but that is not known offline.

const unknownNamespace = "the cluster file lacks the namespace "

// whyUnknown returns the reason why an expression with these reads cannot be evaluated offline, or "" if it can.
func (e *evaluation) whyUnknown(reads []read) string {
	readsAny := func(keys ...string) bool {
		return slices.ContainsFunc(reads, func(r read) bool {
			return fieldpath.Path(r).Within(fieldpath.New(keys...))
		})
	}
	switch {
	case slices.ContainsFunc(reads, read.needsRequester):
		return "it depends on who sends the request"
	case readsAny("request", "options"):
		return "it depends on the options of the request"
	case e.Cluster.Complete && (readsAny("params", "metadata", "annotations") || readsAny("params", "status")):
		return "it reads the annotations or the status of its parameter, which are not saved"
	case e.id.Namespace == "":
		return ""
	case readsAny("namespaceObject", "metadata", "labels") && !e.labelsKnown:
		return unknownNamespace + e.id.Namespace
	case readsAny("namespaceObject", "metadata", "annotations") && len(e.objectNamespace.Annotations) == 0:
		return "it reads the annotations of the namespace, which are not saved"
	}
	return ""
}

var (
	// setByPlugins lists, by kind, the fields that built-in admission plugins set before any policy runs.
	setByPlugins = map[string]string{
		"Pod": `spec.serviceAccountName spec.serviceAccount spec.imagePullSecrets spec.volumes
			spec.containers.*.volumeMounts spec.initContainers.*.volumeMounts spec.tolerations
			spec.priority spec.priorityClassName spec.preemptionPolicy spec.overhead`,
		claimKind: "spec.storageClassName metadata.finalizers",
		"Ingress": "spec.ingressClassName",
	}
	// setByControllers lists the fields that a controller adds when it creates a pod from a template.
	setByControllers = `metadata.name metadata.generateName metadata.ownerReferences metadata.labels.pod-template-hash
		metadata.labels.controller-revision-hash metadata.labels.job-name spec.hostname spec.subdomain`
)

// filledInLater checks whether a denial read a field that the cluster may fill in before the policy
// runs. If so, it returns a reason for leaving the policy unchecked, and otherwise "".
func (e *evaluation) filledInLater(object map[string]any, reads []read) string {
	fields := setByPlugins[e.kind.Kind]
	if e.subject.isFromTemplate() {
		fields += " " + setByControllers
	}
	for _, r := range reads {
		if len(r) < 2 || r[0].Key != "object" {
			continue
		}
		path := fieldpath.Path(r[1:])
		if e.submission.AsWritten && !hasAll(object, path) {
			return "it reads a field to which the CRD, which is not known, may give a default"
		}
		for _, field := range strings.Fields(fields) {
			pattern := fieldpath.New(strings.Split(field, ".")...)
			if i := slices.Index(pattern, fieldpath.Step{Key: "*"}); i >= 0 {
				pattern[i] = anyItem
			}
			if path.Within(pattern) && !hasAll(e.request.Object, e.subject.template.Join(pattern)) {
				return "it reads " + pattern.Field() + ", which the cluster fills in"
			}
		}
	}
	return ""
}

// hasAll reports whether path is set in value. Where the path has anyItem, it must be set in every item.
func hasAll(value any, path fieldpath.Path) bool {
	i := slices.Index(path, anyItem)
	if i < 0 {
		found, _ := path.Get(value)
		return found != nil
	}
	items, present := path[:i].Get(value)
	for _, item := range fieldpath.Children(items) {
		present = present && hasAll(item, path[i+1:])
	}
	return present
}
