package admission

import (
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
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
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"helm-validate/validate"
)

// A match holds a request in the form that the server's matcher takes.
type match struct {
	submission validate.Submission
	attributes admission.Attributes
	interfaces admission.ObjectInterfaces
	// home is the object's namespace, of which only the name may be known.
	home        *corev1.Namespace
	homeIsKnown bool
}

func (r *review) newMatch(s validate.Submission) *match {
	m, object := &match{submission: s, homeIsKnown: true}, &unstructured.Unstructured{Object: s.Object}
	namespace, kind := r.id.Namespace, object.GroupVersionKind()
	if namespace != "" {
		m.home, m.homeIsKnown = r.namespace()
	} else if kind.Group == "" && kind.Kind == "Namespace" {
		namespace = r.id.Name
	}
	var old runtime.Object
	operation := admission.Create
	if s.Old != nil {
		old, operation = &unstructured.Unstructured{Object: s.Old}, admission.Update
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

// evaluation reports whether a binding applies to the request, or may.
func (m *match) evaluation(p *policy, binding *registration.ValidatingAdmissionPolicyBinding) (*evaluation, bool) {
	e, definition, bound := &evaluation{match: m, policy: p, binding: binding}, *p.ValidatingAdmissionPolicy, *binding
	if !m.homeIsKnown {
		definition.Spec.MatchConstraints = e.byNameAlone(definition.Spec.MatchConstraints)
		bound.Spec.MatchResources = e.byNameAlone(bound.Spec.MatchResources)
	}
	// The errors are for selectors that do not parse, and no such policy is stored.
	matcher := generic.NewPolicyMatcher(matching.NewMatcher(onlyNamespace{m.home}, nil))
	var matches bool
	if matches, e.resource, e.kind, _ = matcher.DefinitionMatches(m.attributes, m.interfaces, validating.NewValidatingAdmissionPolicyAccessor(&definition)); matches {
		matches, _ = matcher.BindingMatches(m.attributes, m.interfaces, validating.NewValidatingAdmissionPolicyBindingAccessor(&bound))
	}
	return e, matches
}

// byNameAlone drops what a selector asks of a namespace besides its name, and notes the doubt.
func (e *evaluation) byNameAlone(resources *registration.MatchResources) *registration.MatchResources {
	if resources == nil {
		return nil
	}
	resources = resources.DeepCopy()
	selector := resources.NamespaceSelector
	isOther := func(key string) bool {
		if key != corev1.LabelMetadataName {
			e.unsure = unknownNamespace + e.home.Name
		}
		return key != corev1.LabelMetadataName
	}
	for key := range selector.MatchLabels {
		if isOther(key) {
			delete(selector.MatchLabels, key)
		}
	}
	selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return isOther(r.Key) })
	return resources
}

// onlyNamespace is the matcher's lister. It is never asked for any but the request's own.
type onlyNamespace struct{ namespace *corev1.Namespace }

func (o onlyNamespace) Get(string) (*corev1.Namespace, error) { return o.namespace, nil }

func (o onlyNamespace) List(labels.Selector) ([]*corev1.Namespace, error) {
	return []*corev1.Namespace{o.namespace}, nil
}

// inVersion converts an object of a built-in kind. It returns nil for a custom one in another version.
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
