// Package apiserver runs the API server's own code for creating and updating an object,
// with no server and no storage around it.
package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"helm-validate/internal/base/fieldpath"
)

// A Verdict is the API server's response to one request.
type Verdict struct {
	Errors   field.ErrorList
	Warnings []string
	// Dropped lists the fields of a new object's spec that the server removes without an error or a warning.
	Dropped []fieldpath.Path
}

// A Kind handles requests for one apiVersion and kind, as the API server's endpoint for it would.
type Kind struct {
	gvk      schema.GroupVersionKind
	strategy rest.RESTCreateUpdateStrategy
	// decode applies defaults, and converts the object to the Go type that the strategy expects.
	decode func(map[string]any) (runtime.Object, error)
	// custom is nil for a built-in kind.
	custom *CustomKind
}

// Builtin returns the Kind for a built-in API, or nil if the server stores no objects of that kind.
func Builtin(apiVersion, kind string) *Kind {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	strategy := strategies()[gvk.Group][kind]
	if strategy == nil || !legacyscheme.Scheme.Recognizes(gvk) {
		return nil
	}
	return &Kind{gvk: gvk, strategy: strategy, decode: func(object map[string]any) (runtime.Object, error) {
		versioned, err := defaulted(gvk, object)
		if err != nil {
			return nil, err
		}
		return legacyscheme.Scheme.UnsafeConvertToVersion(versioned, runtime.InternalGroupVersioner)
	}}
}

func defaulted(gvk schema.GroupVersionKind, object map[string]any) (runtime.Object, error) {
	versioned, err := legacyscheme.Scheme.New(gvk)
	if err != nil {
		return nil, err
	}
	if err := fill(reflect.ValueOf(versioned).Elem(), object); err != nil {
		return nil, err
	}
	legacyscheme.Scheme.Default(versioned)
	return versioned, nil
}

// Create validates a new object as the server would.
func (k *Kind) Create(server Server, object map[string]any) (verdict Verdict) {
	defer emulate(server)()
	defer verdict.recoverPanic()
	_, verdict = k.create(object)
	return verdict
}

// create does what rest.BeforeCreate does. That function cannot be used, because it flattens the
// field errors into text.
func (k *Kind) create(object map[string]any) (runtime.Object, Verdict) {
	decoded, metadata, err := k.receive(object)
	if err != nil {
		return nil, rejection(err)
	}
	ctx := k.context(metadata)
	rest.WipeObjectMetaSystemFields(metadata)
	rest.FillObjectMetaSystemFields(metadata)
	if metadata.GetName() == "" && metadata.GetGenerateName() != "" {
		metadata.SetName(k.strategy.GenerateName(metadata.GetGenerateName()))
	}
	errs := allocate(ctx, decoded, nil)
	dropped := k.prepareForCreate(ctx, decoded, object)
	errs = append(errs, dropFollowOnErrors(errs, rest.ValidateCreate(ctx, decoded, k.strategy))...)
	if len(errs) > 0 {
		return decoded, Verdict{Errors: errs, Dropped: dropped}
	}
	return decoded, Verdict{Warnings: k.strategy.WarningsOnCreate(ctx, decoded), Dropped: dropped}
}

// receive decodes an object and gives it the namespace that its request would have.
func (k *Kind) receive(object map[string]any) (runtime.Object, metav1.Object, error) {
	decoded, err := k.decode(object)
	if err != nil {
		return nil, nil, err
	}
	metadata, err := meta.Accessor(decoded)
	if err != nil {
		return nil, nil, err
	}
	metadata.SetManagedFields(nil) // the server replaces invalid managedFields instead of rejecting them
	sameOwner := func(a, b metav1.OwnerReference) bool { return reflect.DeepEqual(a, b) }
	metadata.SetOwnerReferences(slices.CompactFunc(metadata.GetOwnerReferences(), sameOwner))
	metadata.SetNamespace(rest.ExpectedNamespaceForScope(
		cmp.Or(metadata.GetNamespace(), metav1.NamespaceDefault), k.strategy.NamespaceScoped()))
	return decoded, metadata, nil
}

var administrator = &user.DefaultInfo{Name: "admin", Groups: []string{user.SystemPrivilegedGroup}}

func (k *Kind) context(metadata metav1.Object) context.Context {
	ctx := request.WithNamespace(request.WithUser(context.Background(), administrator), metadata.GetNamespace())
	return request.WithRequestInfo(ctx, &request.RequestInfo{
		IsResourceRequest: true, APIGroup: k.gvk.Group, APIVersion: k.gvk.Version,
	})
}

func (k *Kind) encode(object runtime.Object) (map[string]any, error) {
	if custom, isCustom := object.(*unstructured.Unstructured); isCustom {
		return custom.Object, nil
	}
	versioned, err := legacyscheme.Scheme.ConvertToVersion(object, k.gvk.GroupVersion())
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(versioned)
}

func rejection(err error) Verdict {
	if located, isLocated := errors.AsType[*field.Error](err); isLocated {
		return Verdict{Errors: field.ErrorList{located}}
	}
	return Verdict{Errors: field.ErrorList{{Type: field.ErrorTypeInvalid, Detail: err.Error()}}}
}

// recoverPanic turns a panic into a rejection, as the server's own handler does. It must be deferred.
func (v *Verdict) recoverPanic() {
	if cause := recover(); cause != nil {
		*v = rejection(fmt.Errorf("the API server fails on it: %v", cause))
	}
}
