package apiserver

import (
	"errors"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"helm-validate/internal/base/fieldpath"
)

// manager is Helm's name as a field manager.
const manager = "helm"

// ForApply returns a Kind that decodes objects as a server-side apply does. Unlike other requests, an
// apply does not drop the null fields of a custom resource.
func (k *Kind) ForApply() *Kind {
	if k.custom == nil {
		return k
	}
	applied := *k
	applied.decode = func(object map[string]any) (runtime.Object, error) {
		return k.custom.pruneAndDefault(fieldpath.Clone(object).(map[string]any))
	}
	return &applied
}

// Apply returns the result of Helm's server-side apply of manifest to the live object. live is nil if the object
// does not exist yet. Conflicts are forced. The result has managedFields, but no defaults yet.
func (k *Kind) Apply(live, manifest map[string]any) (map[string]any, error) {
	converter, err := k.typeConverter()
	if err != nil {
		return nil, err
	}
	creator, defaulter := unstructuredscheme.NewUnstructuredCreator(), unstructuredscheme.NewUnstructuredDefaulter()
	fields, err := managedfields.NewDefaultCRDFieldManager(
		converter, noopScheme{}, defaulter, creator, k.gvk, k.gvk.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	base, _ := creator.New(k.gvk)
	if live != nil {
		base = copyOf(live)
		// When Helm first uses server-side apply on an object, Helm takes ownership of the fields that it set with
		// client-side patches.
		if current := base.(*unstructured.Unstructured); !hasApplied(current.GetManagedFields()) {
			if err := csaupgrade.UpgradeManagedFields(current, sets.New(manager), manager); err != nil {
				return nil, err
			}
		}
	}
	configuration := copyOf(manifest)
	configuration.SetManagedFields(nil) // the server rejects managedFields, which would hide other errors
	applied, err := fields.Apply(base, configuration, manager, true)
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(applied)
}

func hasApplied(entries []metav1.ManagedFieldsEntry) bool {
	return slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply
	})
}

func copyOf(object map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: fieldpath.Clone(object).(map[string]any)}
}

// builtinTypes is built on first use, because that parses a large schema.
var builtinTypes = sync.OnceValue(func() managedfields.TypeConverter {
	return applyconfigurations.NewTypeConverter(scheme.Scheme)
})

func (k *Kind) typeConverter() (managedfields.TypeConverter, error) {
	switch {
	case k.custom != nil:
		return k.custom.converter()
	case k.gvk.Kind == "CustomResourceDefinition" || k.gvk.Kind == "APIService":
		// client-go has no schema for these kinds. None is needed, because every list in their specs is atomic.
		return managedfields.NewDeducedTypeConverter(), nil
	}
	return builtinTypes(), nil
}

// newConverter returns a converter that allows unknown fields, since UnknownFields reports those.
func (c *CustomKind) newConverter() (managedfields.TypeConverter, error) {
	root := c.Schema.ToKubeOpenAPI()
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		delete(root.Properties, name)
	}
	gvk := map[string]any{"group": c.gvk.Group, "version": c.gvk.Version, "kind": c.gvk.Kind}
	root.AddExtension("x-kubernetes-group-version-kind", []any{gvk})
	return managedfields.NewTypeConverter(map[string]*spec.Schema{c.gvk.Kind: root}, true)
}

// noopScheme is a scheme that never converts, so that the field manager works on unstructured objects.
type noopScheme struct{}

func (noopScheme) ConvertToVersion(object runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return object, nil
}

func (noopScheme) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (noopScheme) ConvertFieldLabel(schema.GroupVersionKind, string, string) (label, value string, err error) {
	return "", "", errors.ErrUnsupported
}
