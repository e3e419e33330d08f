package admission

import (
	"cmp"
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

// The API server's policy dispatcher stops at the first denial and returns only text. The code in this file replaces
// that dispatcher. It calls the same matcher and validator, but keeps every decision.

// checkPolicies evaluates the policies for the object, and then for the pods that its template would create.
func (r *review) checkPolicies(pod subject) {
	// The server exempts policies and bindings from all policies, so that a cluster cannot lock itself out.
	isPolicy := r.id.Group == registration.GroupName && strings.Contains(r.id.Kind, "AdmissionPolicy")
	if len(r.Cluster.policies) == 0 || isPolicy {
		return
	}
	request := r.request
	if pod.object != nil && !pod.isFromTemplate() && r.creates() {
		request.Object = pod.object // includes the LimitRanges' defaults
	}
	var objected []*policy
	if submission, sent := r.submit(request); sent {
		objected = r.dispatch(subject{object: submission.Object}, submission, nil)
	}
	if pod.object == nil || !pod.isFromTemplate() {
		return
	} else if submission, sent := r.validator.Submit(validate.Request{Object: r.withNamespace(pod.object)}); sent {
		r.dispatch(subject{submission.Object, pod.template}, submission, objected)
	}
}

var managedBy = fieldpath.New("metadata", "labels", "app.kubernetes.io/managed-by")

// submit returns the request as admission would see it, after adding Helm's ownership metadata and the namespace. It
// returns false if no request would be sent, as for an unchanged object.
func (r *review) submit(request validate.Request) (validate.Submission, bool) {
	complete := func(object map[string]any) map[string]any {
		if object == nil {
			return nil
		} else if r.release.AddOwnership != nil {
			object = r.release.AddOwnership(object)
		}
		return r.withNamespace(object)
	}
	request.Object, request.Installed = complete(request.Object), complete(request.Installed)
	if r.release.AddOwnership != nil && request.Installed != nil {
		// Helm stores manifests without its ownership metadata. The patch that Helm sends for a custom resource
		// therefore always adds that metadata, and is never empty.
		request.Installed = managedBy.Without(request.Installed).(map[string]any)
	}
	return r.validator.Submit(request)
}

func (r *review) withNamespace(object map[string]any) map[string]any {
	if r.id.Namespace == "" {
		return object
	}
	return fieldpath.New("metadata", "namespace").With(object, r.id.Namespace).(map[string]any)
}

// dispatch evaluates every policy that is not in except, and returns those that raise an objection.
func (r *review) dispatch(s subject, submission validate.Submission, except []*policy) (objected []*policy) {
	m := r.newPolicyRequest(submission)
	for _, p := range r.Cluster.policies {
		before := len(r.objections)
		for _, binding := range p.bindings {
			hasEffect := enforces(binding, registration.Deny) || enforces(binding, registration.Warn)
			if !hasEffect || slices.Contains(except, p) {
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

func enforces(binding *policyBinding, action registration.ValidationAction) bool {
	return slices.Contains(binding.Spec.ValidationActions, action)
}

// An evaluation applies one binding of a policy to one subject.
type evaluation struct {
	*review
	*policyRequest
	subject subject
	policy  *policy
	binding *policyBinding
	// resource and kind are in the API version that the policy matches, which may differ from the object's.
	resource schema.GroupVersionResource
	kind     schema.GroupVersionKind
	// mayNotApply, if not empty, says why we cannot be sure that the binding applies to the subject.
	mayNotApply string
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
		e.leaveUnchecked("it is for " + e.kind.GroupVersion().String() + ", and only the cluster can convert to that")
		return
	}
	params, unknown, err := e.parameters()
	switch {
	case unknown != "":
		e.leaveUnchecked(unknown)
	case err == nil || *e.policy.Spec.FailurePolicy == registration.Ignore:
	case e.mayNotApply != "":
		e.leaveUnchecked(e.mayNotApply)
	default: // the server denies the request, even if the binding only warns
		e.report(nil, "failed to configure binding: "+err.Error(), false)
	}
	for _, param := range params {
		decide := func(validator validating.Validator, object map[string]any) []validating.PolicyDecision {
			return e.decide(validator, object, old, param)
		}
		decisions := decide(compiled.whole, object)
		// If the match conditions fail to evaluate or the cost budget runs out, the validator returns one decision for
		// the whole policy, instead of one for each validation.
		if len(decisions) > 0 && len(decisions) != len(compiled.single) {
			always := func(map[string]any) bool { return true }
			e.conclude(decisions[0], denial{object, compiled.conditionReads, always}, compiled)
			continue
		}
		for i, decision := range decisions {
			persists := func(changed map[string]any) bool {
				return decide(compiled.single[i], changed)[0].Evaluation == decision.Evaluation
			}
			e.conclude(decision, denial{object, compiled.reads[i], persists}, compiled)
		}
	}
}

// noOpinion is a placeholder for the authorizer. Decisions that depend on it are never reported.
func noOpinion(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	return authorizer.DecisionNoOpinion, "", nil
}

func (e *evaluation) decide(
	validator validating.Validator, object, old map[string]any, param runtime.Object,
) []validating.PolicyDecision {
	versioned := &admission.VersionedAttributes{Attributes: e.attributes, VersionedKind: e.kind}
	versioned.VersionedObject.Set(&unstructured.Unstructured{Object: object})
	if old != nil {
		versioned.VersionedOldObject.Set(&unstructured.Unstructured{Object: old})
	}
	var namespace *corev1.Namespace
	if e.id.Namespace != "" {
		namespace = e.objectNamespace
	}
	return validator.Validate(context.Background(), e.resource, versioned, param, namespace,
		celconfig.RuntimeCELCostBudget, authorizer.AuthorizerFunc(noOpinion)).Decisions
}

// conclude reports a denial. If the decision depends on something that is not known offline, conclude
// records the policy as unchecked.
func (e *evaluation) conclude(decision validating.PolicyDecision, d denial, compiled *program) {
	if reason := e.whyUnknown(d.reads); reason != "" {
		e.leaveUnchecked(reason)
		return
	} else if decision.Action != validating.ActionDeny {
		return
	}
	allReads := slices.Concat(d.reads, compiled.conditionReads)
	reason := cmp.Or(e.mayNotApply, e.whyUnknown(compiled.conditionReads), e.filledInLater(d.object, allReads))
	if reason != "" {
		e.leaveUnchecked(reason)
		return
	}
	path := d.field()
	if e.kind != e.attributes.GetKind() && !e.isWritten(e.subject, path) {
		path = nil // the path is for another API version than the manifest's
	}
	e.report(path, decision.Message, !enforces(e.binding, registration.Deny))
}

func (e *evaluation) report(path fieldpath.Path, reason string, warning bool) {
	verb := "refuses"
	if warning {
		verb = "warns about"
	}
	oneLine := strings.Join(strings.Fields(reason), " ")
	message := fmt.Sprintf("the policy %s %s %s: %s", e.policy.Name, verb, e.titleOf(e.subject), oneLine)
	var hint string
	if len(path) > 0 && !e.isWritten(e.subject, path) {
		hint = "it reads " + e.subject.template.Join(path).String() + ", which is not set"
	}
	serverName := "ValidatingAdmissionPolicy '" + e.policy.Name + "'"
	e.refuse(e.subject, Objection{
		validate.Problem{Rule: rule.AdmissionPolicy, Warning: warning, Path: path, Message: message, Hint: hint},
		Details{ServerText: []string{serverName, reason}, About: e.policy.Name},
	})
}
