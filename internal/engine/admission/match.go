package admission

import (
	"cmp"
	"maps"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
	"helm-validate/validate"
)

// A policyRequest is a request in the form that the API server's policy matcher takes.
type policyRequest struct {
	submission validate.Submission
	attributes admission.Attributes
	interfaces admission.ObjectInterfaces
	// objectNamespace is the object's Namespace. If labelsKnown is false, only the Namespace's name is filled in.
	objectNamespace *corev1.Namespace
	labelsKnown     bool
}

func (r *review) newPolicyRequest(s validate.Submission) *policyRequest {
	m := &policyRequest{submission: s, labelsKnown: true}
	object := &unstructured.Unstructured{Object: s.Object}
	namespace := r.id.Namespace
	kind := object.GroupVersionKind()
	if namespace != "" {
		m.objectNamespace, m.labelsKnown = r.namespace()
	} else if kind.Group == "" && kind.Kind == "Namespace" {
		namespace = r.id.Name
	}
	var old runtime.Object
	operation := admission.Create
	if s.Old != nil {
		old = &unstructured.Unstructured{Object: s.Old}
		operation = admission.Update
	}
	m.attributes = admission.NewAttributesRecord(object, old, kind, namespace, object.GetName(),
		kind.GroupVersion().WithResource(s.Resource), "", operation, nil, false, &user.DefaultInfo{})
	equivalents := runtime.NewEquivalentResourceRegistry()
	for _, apiVersion := range s.APIVersions {
		other := schema.FromAPIVersionAndKind(apiVersion, kind.Kind)
		equivalents.RegisterKindFor(other.GroupVersion().WithResource(s.Resource), "", other)
	}
	m.interfaces = &admission.RuntimeObjectInterfaces{EquivalentResourceMapper: equivalents}
	return m
}

// evaluation prepares the evaluation of a binding, and reports whether the binding may apply to the request.
func (m *policyRequest) evaluation(p *policy, binding *policyBinding) (*evaluation, bool) {
	e := &evaluation{policyRequest: m, policy: p, binding: binding}
	definition, bound := *p.ValidatingAdmissionPolicy, *binding // copies, since their selectors may be replaced
	if !m.labelsKnown {
		definition.Spec.MatchConstraints = e.selectByNameOnly(definition.Spec.MatchConstraints)
		bound.Spec.MatchResources = e.selectByNameOnly(bound.Spec.MatchResources)
	}
	// Errors are ignored below. They mean that a selector does not parse, and the server never stores such a policy.
	matcher := generic.NewPolicyMatcher(matching.NewMatcher(singleNamespaceLister{m.objectNamespace}, nil))
	var matches bool
	policyAccessor := validating.NewValidatingAdmissionPolicyAccessor(&definition)
	matches, e.resource, e.kind, _ = matcher.DefinitionMatches(m.attributes, m.interfaces, policyAccessor)
	if matches {
		bindingAccessor := validating.NewValidatingAdmissionPolicyBindingAccessor(&bound)
		matches, _ = matcher.BindingMatches(m.attributes, m.interfaces, bindingAccessor)
	}
	return e, matches
}

// selectByNameOnly returns a copy of resources whose namespace selector tests only the namespace's name, for use when
// the namespace's labels are unknown. If a test of another label is removed, selectByNameOnly sets e.mayNotApply.
func (e *evaluation) selectByNameOnly(resources *registration.MatchResources) *registration.MatchResources {
	if resources == nil {
		return nil
	}
	resources = resources.DeepCopy()
	selector := resources.NamespaceSelector
	isOther := func(key string) bool {
		if key != corev1.LabelMetadataName {
			e.mayNotApply = unknownNamespace + e.objectNamespace.Name
		}
		return key != corev1.LabelMetadataName
	}
	maps.DeleteFunc(selector.MatchLabels, func(key, _ string) bool { return isOther(key) })
	selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions,
		func(r metav1.LabelSelectorRequirement) bool { return isOther(r.Key) })
	return resources
}

// singleNamespaceLister is a namespace lister for the matcher, which only ever asks for the request's namespace.
type singleNamespaceLister struct{ namespace *corev1.Namespace }

func (o singleNamespaceLister) Get(string) (*corev1.Namespace, error) { return o.namespace, nil }

func (o singleNamespaceLister) List(labels.Selector) ([]*corev1.Namespace, error) {
	return []*corev1.Namespace{o.namespace}, nil
}

// inVersion converts an object to the API version of kind. It returns nil if that needs the conversion
// of a custom resource, which only the cluster can do.
func inVersion(object map[string]any, kind schema.GroupVersionKind) map[string]any {
	source := &unstructured.Unstructured{Object: object}
	if object == nil || source.GroupVersionKind() == kind {
		return object
	}
	converted, err := legacyscheme.Scheme.ConvertToVersion(source, runtime.InternalGroupVersioner)
	if err == nil {
		converted, err = legacyscheme.Scheme.ConvertToVersion(converted, kind.GroupVersion())
	}
	if err != nil {
		return nil
	}
	object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(converted)
	return object
}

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
