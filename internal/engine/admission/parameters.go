package admission

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/client-go/tools/cache"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
)

// parameters returns the objects to run a policy with, or says why they are not known. The
// error is the server's, for a binding that it cannot use.
func (e *evaluation) parameters() (params []runtime.Object, unknown string, err error) {
	if e.policy.Spec.ParamKind == nil || e.binding.Spec.ParamRef == nil {
		return []runtime.Object{nil}, "", nil
	}
	api := e.policy.paramAPI()
	if api.SameKind(cluster.SecretAPI) {
		return nil, "its parameter is a Secret", nil
	} else if own, _ := e.collect(api, e.own.of(api)); len(own) > 0 {
		return nil, "the release itself writes its parameter", nil
	}
	params, err = e.collect(api, e.Cluster.of(api))
	if len(params) == 0 && !e.Cluster.HasAll(api) {
		return nil, "the cluster file lacks its parameter, a " + api.Kind, nil
	} else if len(params) == 0 && !e.homeIsKnown {
		return nil, unknownNamespace + e.id.Namespace, nil // which may come with its parameter
	}
	return params, "", err
}

// collect has the server's code choose a binding's parameters among some objects.
func (e *evaluation) collect(api cluster.API, objects []map[string]any) ([]runtime.Object, error) {
	scope := meta.RESTScopeRoot
	if e.validator.Identify(map[string]any{"apiVersion": api.Version, "kind": api.Kind}).Namespace != "" {
		scope = meta.RESTScopeNamespace
	}
	store := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	for _, object := range objects {
		addressed := fieldpath.New("metadata", "namespace").With(object, e.validator.Identify(object).Namespace)
		if err := store.Add(&unstructured.Unstructured{Object: addressed.(map[string]any)}); err != nil {
			return nil, err
		}
	}
	informer := filled{lister: cache.NewGenericLister(store, schema.GroupResource{})}
	params, err := generic.CollectParams(e.policy.Spec.ParamKind, informer, scope, e.binding.Spec.ParamRef, e.attributes.GetNamespace(), nil, nil)
	slices.SortFunc(params, func(a, b runtime.Object) int {
		return cmp.Compare(a.(metav1.Object).GetName(), b.(metav1.Object).GetName())
	})
	return params, err
}

// filled is an informer that has all its objects from the start.
type filled struct {
	cache.SharedIndexInformer
	lister cache.GenericLister
}

func (f filled) Informer() cache.SharedIndexInformer { return f }
func (f filled) Lister() cache.GenericLister         { return f.lister }
func (filled) HasSynced() bool                       { return true }
