package apiserver

import (
	"errors"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

// manager is the name under which Helm owns fields.
const manager = "helm"

// Applied returns the endpoint as a server-side apply reaches it. That bypasses the decoder,
// which would drop the nulls of a custom resource.
func (k *Kind) Applied() *Kind {
	if k.custom == nil {
		return k
	}
	applied := *k
	applied.decode = func(object map[string]any) (runtime.Object, error) {
		return k.custom.complete(fieldpath.Clone(object).(map[string]any))
	}
	return &applied
}

// Apply returns what Helm's server-side apply makes of a live object, which is nil if there
// is none. Conflicts are forced. The result has its managedFields, and no defaults yet.
func (k *Kind) Apply(live, manifest map[string]any) (map[string]any, error) {
	converter, err := k.typeConverter()
	if err != nil {
		return nil, err
	}
	fields, err := managedfields.NewDefaultCRDFieldManager(converter, asIs{}, asIs{}, asIs{}, k.gvk, k.gvk.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	base, _ := asIs{}.New(k.gvk)
	if live != nil {
		base = copyOf(live)
		// Helm takes over what it has set by client-side requests, when it changes to applying.
		if current := base.(*unstructured.Unstructured); !hasApplied(current.GetManagedFields()) {
			if err := csaupgrade.UpgradeManagedFields(current, sets.New(manager), manager); err != nil {
				return nil, err
			}
		}
	}
	configuration := copyOf(manifest)
	configuration.SetManagedFields(nil) // they are refused, which need not hide other errors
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

// builtinTypes parses a large schema, so only a request that needs it pays for it.
var builtinTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

func (k *Kind) typeConverter() (managedfields.TypeConverter, error) {
	switch {
	case k.custom != nil:
		return k.custom.converter()
	case k.gvk.Kind == "CustomResourceDefinition" || k.gvk.Kind == "APIService":
		// client-go has no schema for these. They need none, as a list in their specs is replaced whole.
		return managedfields.NewDeducedTypeConverter(), nil
	}
	return builtinTypes(), nil
}

// newConverter lets unknown fields through, as UnknownFields reports them.
func (c *CustomKind) newConverter() (managedfields.TypeConverter, error) {
	root := c.Schema.ToKubeOpenAPI()
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		delete(root.Properties, name)
	}
	root.AddExtension("x-kubernetes-group-version-kind", []any{map[string]any{"group": c.gvk.Group, "version": c.gvk.Version, "kind": c.gvk.Kind}})
	return managedfields.NewTypeConverter(map[string]*spec.Schema{c.gvk.Kind: root}, true)
}

// asIs stands in for a scheme, so that the field manager works on decoded JSON of one version.
type asIs struct{}

func (asIs) Default(runtime.Object) {}

func (asIs) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(kind)
	return empty, nil
}

func (asIs) ConvertToVersion(object runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return object, nil
}

func (asIs) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (asIs) ConvertFieldLabel(schema.GroupVersionKind, string, string) (label, value string, err error) {
	return "", "", errors.ErrUnsupported
}
