package apiserver

import (
	"fmt"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"helm-validate/internal/base/fieldpath"
)

// A CustomKind is the Kind for one version of a CRD.
type CustomKind struct {
	Kind
	Schema *structuralschema.Structural
	// converter tells a server-side apply how to merge the lists and maps.
	converter func() (managedfields.TypeConverter, error)
}

// Custom compiles one version of an apiextensions.k8s.io/v1 CustomResourceDefinition.
func Custom(server Server, definition map[string]any, version string) (*CustomKind, error) {
	defer emulate(server)()
	decoded, err := Builtin(apiextensionsv1.SchemeGroupVersion.String(), "CustomResourceDefinition").decode(definition)
	if err != nil {
		return nil, err
	}
	crd := decoded.(*apiextensions.CustomResourceDefinition)
	rules, err := apiextensions.GetSchemaForVersion(crd, version)
	if err != nil || rules == nil || rules.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("version %s has no schema", version)
	}
	structural, err := structuralschema.NewStructural(rules.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	if errs := structuralschema.ValidateStructural(nil, structural); len(errs) > 0 {
		return nil, fmt.Errorf("the schema of version %s is not structural", version)
	}
	if err := defaulting.PruneDefaults(structural); err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(rules.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	subresources, _ := apiextensions.GetSubresourcesForVersion(crd, version)
	if subresources == nil {
		subresources = &apiextensions.CustomResourceSubresources{}
	}
	custom := &CustomKind{Schema: structural}
	custom.gvk = schema.GroupVersionKind{Group: crd.Spec.Group, Version: version, Kind: crd.Spec.Names.Kind}
	custom.custom = custom
	custom.decode = custom.coerce
	custom.converter = sync.OnceValues(custom.newConverter)
	custom.strategy = customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(),
		crd.Spec.Scope == apiextensions.NamespaceScoped, custom.gvk, validator, nil, structural,
		subresources.Status, subresources.Scale, nil)
	return custom, nil
}

// coerce does what the server's decoder does to a custom resource, on a copy.
func (c *CustomKind) coerce(object map[string]any) (runtime.Object, error) {
	content := fieldpath.Clone(object).(map[string]any)
	defaulting.PruneNonNullableNullsWithoutDefaults(content, c.Schema)
	return c.pruneAndDefault(content)
}

// pruneAndDefault drops an object's unknown fields and applies its defaults, in place.
func (c *CustomKind) pruneAndDefault(content map[string]any) (runtime.Object, error) {
	pruning.Prune(content, c.Schema, true)
	if err := objectmeta.Coerce(nil, content, c.Schema, true, false); err != nil {
		return nil, err
	}
	defaulting.Default(content, c.Schema)
	return &unstructured.Unstructured{Object: content}, nil
}

// UnknownFields returns the paths of the fields that the server would drop, formatted as the server
// does. It does not look at the object's own metadata.
func (c *CustomKind) UnknownFields(object map[string]any) []string {
	content := fieldpath.Clone(object)
	unknown := pruning.PruneWithOptions(content, c.Schema, true,
		structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	_, embedded := objectmeta.CoerceWithOptions(nil, content, c.Schema, false,
		objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	return append(unknown, embedded...)
}
