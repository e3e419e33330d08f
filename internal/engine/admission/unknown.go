package admission

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// This file tells where a policy sees something in the cluster that it cannot see here.

const unknownNamespace = "the cluster file lacks the namespace "

// unknownTo says why the value of an expression cannot be known, or returns "".
func (e *evaluation) unknownTo(reads []read) string {
	readsAny := func(keys ...string) bool {
		return slices.ContainsFunc(reads, func(r read) bool { return fieldpath.Path(r).Within(fieldpath.New(keys...)) })
	}
	switch {
	case slices.ContainsFunc(reads, read.needsRequester):
		return "it depends on who sends the request"
	case readsAny("request", "options"):
		return "it depends on the options of the request"
	case readsAny("params", "metadata", "annotations") && e.Cluster.Complete, readsAny("params", "status") && e.Cluster.Complete:
		return "it reads the annotations or the status of its parameter, which are not saved"
	case e.id.Namespace == "":
		return ""
	case readsAny("namespaceObject", "metadata", "labels") && !e.homeIsKnown:
		return unknownNamespace + e.id.Namespace
	case readsAny("namespaceObject", "metadata", "annotations") && len(e.home.Annotations) == 0:
		return "it reads the annotations of the namespace, which are not saved"
	}
	return ""
}

var (
	// byPlugins are the fields that the server's own plugins set from other objects, before any policy runs.
	byPlugins = map[string]string{
		"Pod": `spec.serviceAccountName spec.serviceAccount spec.imagePullSecrets spec.volumes spec.containers.*.volumeMounts
			spec.initContainers.*.volumeMounts spec.tolerations spec.priority spec.priorityClassName spec.preemptionPolicy spec.overhead`,
		claimKind: "spec.storageClassName metadata.finalizers",
		"Ingress": "spec.ingressClassName",
	}
	// byControllers are those that a pod has and its template has not.
	byControllers = `metadata.name metadata.generateName metadata.ownerReferences metadata.labels.pod-template-hash
		metadata.labels.controller-revision-hash metadata.labels.job-name spec.hostname spec.subdomain`
)

// filledInLater says which field a denial has read that the cluster may yet fill in, or returns "".
func (e *evaluation) filledInLater(object map[string]any, reads []read) string {
	fields := byPlugins[e.kind.Kind]
	if e.subject.isMadeLater() {
		fields += " " + byControllers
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

// hasAll reports whether a value has a path, in each item where the path stands for any.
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
