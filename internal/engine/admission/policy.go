package admission

import (
	"fmt"
	"slices"
	"sync"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
)

// A policy is a ValidatingAdmissionPolicy with its bindings.
type policy struct {
	*registration.ValidatingAdmissionPolicy
	bindings []*registration.ValidatingAdmissionPolicyBinding
	compiled func() (*program, error)
}

// A program is a policy's expressions, compiled.
type program struct {
	// whole gives a decision for each validation, or none if the match conditions say so.
	whole validating.Validator
	// single has each validation alone, for the search for the field at fault.
	single []validating.Validator
	// reads are by validation, and conditionReads those of all the match conditions.
	reads          [][]read
	conditionReads []read
}

// addPolicies pairs policies and bindings. Either is without effect alone.
func (c *Cluster) addPolicies() {
	bindings := byName(c.of(cluster.BindingAPI))
	for _, object := range byName(c.of(cluster.PolicyAPI)) {
		p := &policy{ValidatingAdmissionPolicy: stored[registration.ValidatingAdmissionPolicy](object)}
		p.compiled = sync.OnceValues(p.compile)
		bindings = slices.DeleteFunc(bindings, func(binding map[string]any) bool {
			binds := fieldpath.As[string](binding, "spec", "policyName") == p.Name
			if binds {
				p.bindings = append(p.bindings, stored[registration.ValidatingAdmissionPolicyBinding](binding))
			}
			return binds
		})
		if len(p.bindings) == 0 && !c.HasAll(cluster.BindingAPI) {
			c.Notes = append(c.Notes, fmt.Sprintf("the policy %s was not checked, as the cluster file has no binding for it", p.Name))
		}
		if c.policies = append(c.policies, p); p.Spec.ParamKind != nil {
			c.dependencies = append(c.dependencies, p.paramAPI())
		}
	}
	for _, binding := range bindings {
		if !c.HasAll(cluster.PolicyAPI) {
			c.Notes = append(c.Notes, fmt.Sprintf("the binding %s was not checked, as the cluster file lacks its policy %s",
				nameOf(binding), fieldpath.As[string](binding, "spec", "policyName")))
		}
	}
}

func (p *policy) paramAPI() cluster.API {
	return cluster.API{Version: p.Spec.ParamKind.APIVersion, Kind: p.Spec.ParamKind.Kind}
}

// compile wires the server's compiler to its validator. A match condition that asks who sends
// the request is left out, so that a policy which any sender would pass stays silent.
func (p *policy) compile() (*program, error) {
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	compiler, err := cel.NewCompositedCompiler(base)
	if err != nil {
		return nil, err
	}
	const mode = environment.StoredExpressions
	declared := cel.OptionalVariableDeclarations{HasParams: p.Spec.ParamKind != nil, HasAuthorizer: true}
	reader := newReader(base.StoredExpressionsEnv())
	var failure error
	condition := func(expressions ...cel.ExpressionAccessor) cel.ConditionEvaluator {
		compiled := compiler.CompileCondition(expressions, declared, mode)
		if errs := compiled.CompilationErrors(); len(errs) > 0 {
			failure = errs[0]
		}
		return compiled
	}
	for _, v := range p.Spec.Variables {
		if result := compiler.CompileAndStoreVariable(&validating.Variable{Name: v.Name, Expression: v.Expression}, declared, mode); result.Error != nil {
			return nil, result.Error
		}
		reader.define(v.Name, v.Expression)
	}
	compiled := &program{}
	var conditions, validations, messages []cel.ExpressionAccessor
	for _, c := range p.Spec.MatchConditions {
		reads := reader.readsOf(c.Expression)
		if compiled.conditionReads = append(compiled.conditionReads, reads...); !slices.ContainsFunc(reads, read.needsRequester) {
			conditions = append(conditions, (*matchconditions.MatchCondition)(&c))
		}
	}
	for _, v := range p.Spec.Validations {
		validation := &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason}
		var message cel.ExpressionAccessor
		if v.MessageExpression != "" && !slices.ContainsFunc(reader.readsOf(v.MessageExpression), read.needsRequester) {
			message = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
		validations, messages = append(validations, validation), append(messages, message)
		compiled.single = append(compiled.single, validating.NewValidator(condition(validation), nil, condition(), condition(), nil, nil))
		compiled.reads = append(compiled.reads, reader.readsOf(v.Expression))
	}
	var matcher matchconditions.Matcher
	if len(conditions) > 0 {
		matcher = matchconditions.NewMatcher(condition(conditions...), p.Spec.FailurePolicy, "policy", "validate", p.Name)
	}
	compiled.whole = validating.NewValidator(condition(validations...), matcher, condition(), condition(messages...), p.Spec.FailurePolicy, nil)
	return compiled, failure
}
