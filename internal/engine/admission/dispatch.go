package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/validate"
)

// The server's own dispatcher stops at the first denial, and returns only text. This file
// calls the same matcher and validator, and keeps every decision.

// checkPolicies judges the object, and then the pods that it is a template for.
func (r *review) checkPolicies(pod subject) {
	// No policy applies to policies, lest a cluster lock itself.
	isPolicy := r.id.Group == registration.GroupName && strings.Contains(r.id.Kind, "AdmissionPolicy")
	if len(r.Cluster.policies) == 0 || isPolicy {
		return
	}
	request := r.request
	if pod.object != nil && !pod.isMadeLater() && r.creates() {
		request.Object = pod.object // which has the defaults of the limit ranges
	}
	var objected []*policy
	if submission, sent := r.submit(request); sent {
		objected = r.dispatch(subject{object: submission.Object}, submission, nil)
	}
	if pod.object == nil || !pod.isMadeLater() {
		return
	} else if submission, sent := r.validator.Submit(validate.Request{Object: r.addressed(pod.object)}); sent {
		r.dispatch(subject{submission.Object, pod.template}, submission, objected)
	}
}

var managedBy = fieldpath.New("metadata", "labels", "app.kubernetes.io/managed-by")

// submit adds what Helm and its client add to a manifest.
func (r *review) submit(request validate.Request) (validate.Submission, bool) {
	complete := func(object map[string]any) map[string]any {
		if object == nil {
			return nil
		} else if r.release.Mark != nil {
			object = r.release.Mark(object)
		}
		return r.addressed(object)
	}
	request.Object, request.Installed = complete(request.Object), complete(request.Installed)
	if r.release.Mark != nil && request.Installed != nil {
		// Helm stores the manifest without its marks, so the patch of a custom resource is never empty.
		request.Installed = managedBy.Without(request.Installed).(map[string]any)
	}
	return r.validator.Submit(request)
}

func (r *review) addressed(object map[string]any) map[string]any {
	if r.id.Namespace == "" {
		return object
	}
	return fieldpath.New("metadata", "namespace").With(object, r.id.Namespace).(map[string]any)
}

// dispatch applies each policy but those that have had their say, and returns those that object.
func (r *review) dispatch(s subject, submission validate.Submission, except []*policy) (objected []*policy) {
	m := r.newMatch(submission)
	for _, p := range r.Cluster.policies {
		before := len(r.objections)
		for _, binding := range p.bindings {
			if slices.Contains(except, p) || !enforces(binding, registration.Deny) && !enforces(binding, registration.Warn) {
				continue
			}
			if e, applies := m.evaluation(p, binding); applies {
				e.review, e.subject = r, s
				e.run()
			}
		}
		if len(r.objections) > before {
			objected = append(objected, p)
		}
	}
	return objected
}

func enforces(binding *registration.ValidatingAdmissionPolicyBinding, action registration.ValidationAction) bool {
	return slices.Contains(binding.Spec.ValidationActions, action)
}

// An evaluation is one binding of a policy, at work on one subject.
type evaluation struct {
	*review
	*match
	subject subject
	policy  *policy
	binding *registration.ValidatingAdmissionPolicyBinding
	// resource and kind are in the version that the policy names.
	resource schema.GroupVersionResource
	kind     schema.GroupVersionKind
	// unsure says why the binding may not apply after all.
	unsure string
}

func (e *evaluation) leaveUnchecked(reason string) {
	e.unchecked = append(e.unchecked, Unchecked{e.policy.Name, reason})
}

func (e *evaluation) run() {
	compiled, err := e.policy.compiled()
	if err != nil {
		e.leaveUnchecked("it does not compile here: " + strings.SplitN(err.Error(), "\n", 2)[0])
		return
	}
	object, old := inVersion(e.submission.Object, e.kind), inVersion(e.submission.Old, e.kind)
	if object == nil {
		e.leaveUnchecked("it is for " + e.kind.GroupVersion().String() + ", to which only the cluster can convert")
		return
	}
	params, unknown, err := e.parameters()
	switch {
	case unknown != "":
		e.leaveUnchecked(unknown)
	case err == nil || *e.policy.Spec.FailurePolicy == registration.Ignore:
	case e.unsure != "":
		e.leaveUnchecked(e.unsure)
	default: // whatever the binding's actions are
		e.report(nil, "failed to configure binding: "+err.Error(), false)
	}
	for _, param := range params {
		decide := func(validator validating.Validator, object map[string]any) []validating.PolicyDecision {
			return e.decide(validator, object, old, param)
		}
		decisions := decide(compiled.whole, object)
		// A failure of the match conditions, or of the budget, is one decision for all the validations.
		if len(decisions) > 0 && len(decisions) != len(compiled.single) {
			e.conclude(decisions[0], denial{object, compiled.conditionReads, func(map[string]any) bool { return true }}, compiled)
			continue
		}
		for i, decision := range decisions {
			e.conclude(decision, denial{object, compiled.reads[i], func(changed map[string]any) bool {
				return decide(compiled.single[i], changed)[0].Evaluation == decision.Evaluation
			}}, compiled)
		}
	}
}

// nobody stands in for the authorizer. No verdict that has asked it is used.
var nobody = authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	return authorizer.DecisionNoOpinion, "", nil
})

func (e *evaluation) decide(validator validating.Validator, object, old map[string]any, param runtime.Object) []validating.PolicyDecision {
	versioned := &admission.VersionedAttributes{Attributes: e.attributes, VersionedKind: e.kind}
	versioned.VersionedObject.Set(&unstructured.Unstructured{Object: object})
	if old != nil {
		versioned.VersionedOldObject.Set(&unstructured.Unstructured{Object: old})
	}
	var namespace *corev1.Namespace
	if e.id.Namespace != "" {
		namespace = e.home
	}
	return validator.Validate(context.Background(), e.resource, versioned, param, namespace, celconfig.RuntimeCELCostBudget, nobody).Decisions
}

// conclude reports a decision, unless it rests on something that is not known.
func (e *evaluation) conclude(decision validating.PolicyDecision, d denial, compiled *program) {
	if reason := e.unknownTo(d.reads); reason != "" {
		e.leaveUnchecked(reason)
		return
	} else if decision.Action != validating.ActionDeny {
		return
	}
	for _, reason := range []string{e.unsure, e.unknownTo(compiled.conditionReads), e.filledInLater(d.object, slices.Concat(d.reads, compiled.conditionReads))} {
		if reason != "" {
			e.leaveUnchecked(reason)
			return
		}
	}
	path := d.field()
	if e.kind != e.attributes.GetKind() && !e.isWritten(e.subject, path) {
		path = nil // it is a path of the other version
	}
	e.report(path, decision.Message, !enforces(e.binding, registration.Deny))
}

func (e *evaluation) report(path fieldpath.Path, words string, warning bool) {
	verb := "refuses"
	if warning {
		verb = "warns of"
	}
	message := fmt.Sprintf("the policy %s %s %s: %s", e.policy.Name, verb, e.titleOf(e.subject), strings.Join(strings.Fields(words), " "))
	var hint string
	if len(path) > 0 && !e.isWritten(e.subject, path) {
		hint = "it reads " + e.subject.template.Join(path).String() + ", which is not set"
	}
	e.refuse(e.subject, Objection{
		validate.Problem{Rule: rule.AdmissionPolicy, Warning: warning, Path: path, Message: message, Hint: hint},
		Grounds{Echo: []string{"ValidatingAdmissionPolicy '" + e.policy.Name + "'", words}, About: e.policy.Name},
	})
}
