package referent

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

type groupKind struct{ group, kind string }

// A maker describes an object that a controller creates for another object, its parent. For example, cert-manager
// creates a Secret for a Certificate. kind is the kind of the created object.
type maker struct {
	kind string
	// field is the dotted path of the parent's field that holds the created object's name. If the path goes through
	// a list, every item counts.
	field string
	// byDefault is set if the created object gets the parent's name when that field is empty.
	byDefault bool
	// annotation, if set, means that the object is created only if the parent has an annotation with this prefix.
	annotation string
	// complete, if set, fills in what the parent shows of the created object.
	complete func(made *Object, parent map[string]any)
}

var makers = map[groupKind][]maker{
	{"cert-manager.io", "Certificate"}:              {{kind: Secret, field: "spec.secretName"}},
	{"external-secrets.io", "ExternalSecret"}:       {externalSecret},
	{"bitnami.com", "SealedSecret"}:                 {sealedSecret},
	{"onepassword.com", "OnePasswordItem"}:          {{kind: Secret, field: "metadata.name"}},
	{"isindir.github.com", "SopsSecret"}:            {{kind: Secret, field: "spec.secretTemplates.name"}},
	{"secrets.hashicorp.com", "VaultStaticSecret"}:  {{kind: Secret, field: "spec.destination.name"}},
	{"secrets.hashicorp.com", "VaultDynamicSecret"}: {{kind: Secret, field: "spec.destination.name"}},
	{"secrets-store.csi.x-k8s.io", "SecretProviderClass"}: {
		{kind: Secret, field: "spec.secretObjects.secretName"},
	},
	{"networking.k8s.io", "Ingress"}: {
		{kind: Secret, field: "spec.tls.secretName", annotation: "cert-manager.io/"},
		{kind: Secret, field: "spec.tls.secretName", annotation: "kubernetes.io/tls-acme"},
	},
	{"", "Service"}: {
		{kind: Secret, annotation: "service.beta.openshift.io/serving-cert-secret-name"},
		{kind: Secret, annotation: "service.alpha.openshift.io/serving-cert-secret-name"},
	},
}

var (
	externalSecret = maker{kind: Secret, field: "spec.target.name", byDefault: true, complete: fromExternalSecret}
	sealedSecret   = maker{kind: Secret, field: "metadata.name", complete: fromSealedSecret}
)

// fromExternalSecret lists the keys of an ExternalSecret's Secret, unless some of them come from the secret store or
// from another object.
func fromExternalSecret(made *Object, parent map[string]any) {
	spec := parent["spec"]
	policy := cmp.Or(fieldpath.As[string](spec, "target", "creationPolicy"), "Owner")
	made.Owned = policy == "Owner"
	template := fieldpath.As[map[string]any](spec, "target", "template")
	made.Keys = slices.Collect(maps.Keys(fieldpath.As[map[string]any](template, "data")))
	hasTemplatedKey := slices.ContainsFunc(made.Keys, func(key string) bool { return strings.Contains(key, "{{") })
	made.Open = !made.Owned || hasTemplatedKey || template["templateFrom"] != nil ||
		isHandledByController(parent) || isHandledByController(template)
	if made.Keys == nil || template["mergePolicy"] == "Merge" {
		made.Keys = append(made.Keys, stringsAt(spec, "data.secretKey")...)
		made.Open = made.Open || made.Keys == nil || len(fieldpath.As[[]any](spec, "dataFrom")) > 0
	}
}

// fromSealedSecret lists the keys of a SealedSecret's Secret, unless it only patches or adopts an existing Secret.
func fromSealedSecret(made *Object, parent map[string]any) {
	template := fieldpath.As[map[string]any](parent, "spec", "template")
	made.Keys = slices.Collect(maps.Keys(fieldpath.As[map[string]any](parent, "spec", "encryptedData")))
	made.Keys = slices.AppendSeq(made.Keys, maps.Keys(fieldpath.As[map[string]any](template, "data")))
	made.Owned = !isHandledByController(parent) && !isHandledByController(template)
	made.Open = !made.Owned || made.Keys == nil
}

// IsMaker reports whether this package knows which objects a controller creates for an object of a kind. If so, [Of]
// returns all of them.
func IsMaker(group, kind string) bool { return makers[groupKind{group, kind}] != nil }

// names returns the names of the objects that are created for a parent object. If the maker has no field, the name
// is the value of the annotation.
func (m maker) names(object map[string]any) []string {
	if m.annotation != "" {
		value, isSet := entryWithPrefix(object, "annotations", m.annotation)
		if !isSet {
			return nil
		} else if m.field == "" {
			return []string{value}
		}
	}
	names := stringsAt(object, m.field)
	if names == nil && m.byDefault {
		return stringsAt(object, "metadata.name")
	}
	return names
}

func stringsAt(value any, field string) (found []string) {
	switch value := value.(type) {
	case string:
		if field == "" && value != "" {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			found = append(found, stringsAt(item, field)...)
		}
	case map[string]any:
		key, rest, _ := strings.Cut(field, ".")
		return stringsAt(value[key], rest)
	}
	return found
}

// controllerPrefixes are the prefixes of the annotations and labels that ask a controller to add keys to an
// object, or to copy it.
var controllerPrefixes = []string{
	"kubernetes.io/service-account.name",
	"service.beta.openshift.io/inject-cabundle",
	"config.openshift.io/inject-trusted-cabundle",
	"replicator.v1.mittwald.de/",
	"secret-generator.v1.mittwald.de/",
	"reflector.v1.k8s.emberstack.com/",
	"kubed.appscode.com/sync",
	"sealedsecrets.bitnami.com/",
	"avp.kubernetes.io/",
}

func isHandledByController(object map[string]any) bool {
	for _, prefix := range controllerPrefixes {
		_, annotated := entryWithPrefix(object, "annotations", prefix)
		if _, labelled := entryWithPrefix(object, "labels", prefix); annotated || labelled {
			return true
		}
	}
	return false
}

// entryWithPrefix returns the value of a label or annotation whose key has a prefix.
func entryWithPrefix(object map[string]any, section, prefix string) (value string, found bool) {
	for key, value := range fieldpath.As[map[string]any](object, "metadata", section) {
		if strings.HasPrefix(key, prefix) {
			return fieldpath.As[string](value), true
		}
	}
	return "", false
}
