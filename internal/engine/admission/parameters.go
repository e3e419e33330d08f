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

// parameters returns the parameter objects to evaluate a policy with. If they cannot be known, unknown is the
// reason. err is the error that the API server would give for a binding whose parameters it cannot resolve.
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
	} else if len(params) == 0 && !e.labelsKnown {
		return nil, unknownNamespace + e.id.Namespace, nil // the parameter may be created along with the namespace
	}
	return params, "", err
}

// collect selects a binding's parameters from objects, using the API server's code.
func (e *evaluation) collect(api cluster.API, objects []map[string]any) ([]runtime.Object, error) {
	scope := meta.RESTScopeRoot
	if e.validator.Identify(map[string]any{"apiVersion": api.Version, "kind": api.Kind}).Namespace != "" {
		scope = meta.RESTScopeNamespace
	}
	indexers := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
	store := cache.NewIndexer(cache.MetaNamespaceKeyFunc, indexers)
	for _, object := range objects {
		namespaced := fieldpath.New("metadata", "namespace").With(object, e.validator.Identify(object).Namespace)
		if err := store.Add(&unstructured.Unstructured{Object: namespaced.(map[string]any)}); err != nil {
			return nil, err
		}
	}
	informer := staticInformer{lister: cache.NewGenericLister(store, schema.GroupResource{})}
	params, err := generic.CollectParams(
		e.policy.Spec.ParamKind, informer, scope, e.binding.Spec.ParamRef, e.attributes.GetNamespace(), nil, nil)
	slices.SortFunc(params, func(a, b runtime.Object) int {
		return cmp.Compare(a.(metav1.Object).GetName(), b.(metav1.Object).GetName())
	})
	return params, err
}

// staticInformer is an informer over a fixed set of objects.
type staticInformer struct {
	cache.SharedIndexInformer
	lister cache.GenericLister
}

func (s staticInformer) Informer() cache.SharedIndexInformer { return s }
func (s staticInformer) Lister() cache.GenericLister         { return s.lister }
func (staticInformer) HasSynced() bool                       { return true }
