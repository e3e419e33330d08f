package cluster

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"

	"helm-validate/internal/base/fieldpath"
)

// relevantFields returns the fields of an object that checks depend on. The others change often, make the file that
// --save-cluster writes large, or may hold credentials, as annotations and a StorageClass's parameters can.
func relevantFields(object map[string]any) map[string]any {
	kept := only(object, "apiVersion", "kind")
	kept["metadata"] = only(fieldpath.As[map[string]any](object, "metadata"), "name", "namespace")
	switch api := APIOf(object); {
	case api == NamespaceAPI:
		kept["metadata"] = only(fieldpath.As[map[string]any](object, "metadata"), "name", "labels")
	case api == CRDAPI:
		kept["spec"] = relevantCRDFields(fieldpath.As[map[string]any](object, "spec"))
	case api == StorageClassAPI:
		maps.Copy(kept, only(object, "provisioner", "volumeBindingMode"))
		if IsDefaultClass(object) {
			marker := fieldpath.New("metadata", "annotations", storageutil.IsDefaultStorageClassAnnotation)
			return marker.With(kept, "true").(map[string]any)
		}
	case api == RuntimeClassAPI:
		maps.Copy(kept, only(object, "scheduling", "overhead"))
	case !slices.Contains(ClassAPIs, api):
		kept["spec"] = object["spec"]
	}
	return kept
}

// IsDefaultClass reports whether a StorageClass is the default for PersistentVolumeClaims that name no class.
func IsDefaultClass(class map[string]any) bool {
	annotations := fieldpath.Texts(fieldpath.As[map[string]any](class, "metadata", "annotations"))
	return storageutil.IsDefaultAnnotation(metav1.ObjectMeta{Annotations: annotations})
}

// relevantParameterFields is like relevantFields for an object that is the parameter of an admission policy. It keeps
// more, because a policy may read any field.
func relevantParameterFields(object map[string]any) map[string]any {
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

func relevantCRDFields(spec map[string]any) map[string]any {
	spec = fieldpath.Clone(only(spec, "group", "names", "scope", "versions")).(map[string]any)
	for _, version := range fieldpath.As[[]any](spec, "versions") {
		delete(fieldpath.As[map[string]any](version), "additionalPrinterColumns")
		dropDescriptions(fieldpath.As[map[string]any](version, "schema", "openAPIV3Schema"))
	}
	return spec
}

// dropDescriptions removes a schema's documentation. It follows the schema's structure, because a property or a key
// in a default value may also be called description.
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
