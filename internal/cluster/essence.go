package cluster

import (
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
)

// essence returns the part of an object that a verdict can depend on. The rest changes
// from day to day, makes a file large, or may hold credentials, as annotations and the
// parameters of a StorageClass do.
func essence(object map[string]any) map[string]any {
	kept := only(object, "apiVersion", "kind")
	kept["metadata"] = only(fieldpath.As[map[string]any](object, "metadata"), "name", "namespace")
	switch api := APIOf(object); {
	case api == NamespaceAPI:
		kept["metadata"] = only(fieldpath.As[map[string]any](object, "metadata"), "name", "labels")
	case api == CRDAPI:
		kept["spec"] = essenceOfCRD(fieldpath.As[map[string]any](object, "spec"))
	case !slices.Contains(ClassAPIs, api):
		kept["spec"] = object["spec"]
	}
	return kept
}

// essenceOfParameter keeps more, since a policy may read any field.
func essenceOfParameter(object map[string]any) map[string]any {
	kept := maps.Clone(object)
	delete(kept, "status")
	kept["metadata"] = only(fieldpath.As[map[string]any](object, "metadata"), "name", "namespace", "labels")
	return kept
}

func only(fields map[string]any, keys ...string) map[string]any {
	kept := map[string]any{}
	for _, key := range keys {
		if value, present := fields[key]; present {
			kept[key] = value
		}
	}
	return kept
}

func essenceOfCRD(spec map[string]any) map[string]any {
	spec = fieldpath.Clone(only(spec, "group", "names", "scope", "versions")).(map[string]any)
	for _, version := range fieldpath.As[[]any](spec, "versions") {
		delete(fieldpath.As[map[string]any](version), "additionalPrinterColumns")
		dropDescriptions(fieldpath.As[map[string]any](version, "schema", "openAPIV3Schema"))
	}
	return spec
}

// dropDescriptions follows the schema, since a field or a default may be called description too.
func dropDescriptions(schema map[string]any) {
	if schema == nil {
		return
	}
	delete(schema, "description")
	for _, property := range fieldpath.As[map[string]any](schema, "properties") {
		dropDescriptions(fieldpath.As[map[string]any](property))
	}
	dropDescriptions(fieldpath.As[map[string]any](schema, "items"))
	dropDescriptions(fieldpath.As[map[string]any](schema, "additionalProperties"))
}
