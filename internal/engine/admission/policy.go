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

type policyBinding = registration.ValidatingAdmissionPolicyBinding

// A policy is a ValidatingAdmissionPolicy with its bindings.
type policy struct {
	*registration.ValidatingAdmissionPolicy
	bindings []*policyBinding
	compiled func() (*program, error)
}

// A program holds the compiled CEL expressions of a policy.
type program struct {
	// whole evaluates the policy. It returns one decision for each validation, or none if the request does not
	// meet the match conditions.
	whole validating.Validator
	// single has a validator for each validation on its own, for finding the field that causes a denial.
	single []validating.Validator
	// reads lists the paths that each validation reads, and conditionReads those that any match condition reads.
	reads          [][]read
	conditionReads []read
}

// addPolicies pairs each policy with its bindings. A policy or binding has no effect without the other.
func (c *Cluster) addPolicies() {
	bindings := byName(c.of(cluster.BindingAPI))
	for _, object := range byName(c.of(cluster.PolicyAPI)) {
		p := &policy{ValidatingAdmissionPolicy: decodeWithDefaults[registration.ValidatingAdmissionPolicy](object)}
		p.compiled = sync.OnceValues(p.compile)
		bindings = slices.DeleteFunc(bindings, func(binding map[string]any) bool {
			binds := fieldpath.As[string](binding, "spec", "policyName") == p.Name
			if binds {
				p.bindings = append(p.bindings, decodeWithDefaults[policyBinding](binding))
			}
			return binds
		})
		if len(p.bindings) == 0 && !c.HasAll(cluster.BindingAPI) {
			note := fmt.Sprintf("the policy %s was not checked, as the cluster file has no binding for it", p.Name)
			c.Notes = append(c.Notes, note)
		}
		c.policies = append(c.policies, p)
		if p.Spec.ParamKind != nil {
			c.dependencies = append(c.dependencies, p.paramAPI())
		}
	}
	for _, binding := range bindings {
		if !c.HasAll(cluster.PolicyAPI) {
			note := fmt.Sprintf("the binding %s was not checked, as the cluster file lacks its policy %s",
				cluster.NameOf(binding), fieldpath.As[string](binding, "spec", "policyName"))
			c.Notes = append(c.Notes, note)
		}
	}
}

func (p *policy) paramAPI() cluster.API {
	return cluster.API{Version: p.Spec.ParamKind.APIVersion, Kind: p.Spec.ParamKind.Kind}
}

// compile compiles the policy with the API server's CEL compiler. It omits match conditions that depend on who sends
// the request, which is unknown. The validations then run for every request, so the policy is not reported as unchecked
// for an object that passes all of them.
func (p *policy) compile() (*program, error) {
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	compiler, err := cel.NewCompositedCompiler(base)
	if err != nil {
		return nil, err
	}
	const mode = environment.StoredExpressions
	declared := cel.OptionalVariableDeclarations{HasParams: p.Spec.ParamKind != nil, HasAuthorizer: true}
	reader := reader{base.StoredExpressionsEnv(), map[string]flow{}}
	var failure error
	condition := func(expressions ...cel.ExpressionAccessor) cel.ConditionEvaluator {
		compiled := compiler.CompileCondition(expressions, declared, mode)
		if errs := compiled.CompilationErrors(); len(errs) > 0 {
			failure = errs[0]
		}
		return compiled
	}
	for _, v := range p.Spec.Variables {
		variable := &validating.Variable{Name: v.Name, Expression: v.Expression}
		if result := compiler.CompileAndStoreVariable(variable, declared, mode); result.Error != nil {
			return nil, result.Error
		}
		reader.variables[v.Name] = reader.parse(v.Expression)
	}
	compiled := &program{}
	var conditions, validations, messages []cel.ExpressionAccessor
	for _, c := range p.Spec.MatchConditions {
		reads := reader.readsOf(c.Expression)
		compiled.conditionReads = append(compiled.conditionReads, reads...)
		if !slices.ContainsFunc(reads, read.needsRequester) {
			conditions = append(conditions, (*matchconditions.MatchCondition)(&c))
		}
	}
	for _, v := range p.Spec.Validations {
		validation := &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason}
		var message cel.ExpressionAccessor
		if v.MessageExpression != "" && !slices.ContainsFunc(reader.readsOf(v.MessageExpression), read.needsRequester) {
			message = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
		validations = append(validations, validation)
		messages = append(messages, message)
		single := validating.NewValidator(condition(validation), nil, condition(), condition(), nil, nil)
		compiled.single = append(compiled.single, single)
		compiled.reads = append(compiled.reads, reader.readsOf(v.Expression))
	}
	var matcher matchconditions.Matcher
	if len(conditions) > 0 {
		matcher = matchconditions.NewMatcher(
			condition(conditions...), p.Spec.FailurePolicy, "policy", "validate", p.Name)
	}
	compiled.whole = validating.NewValidator(
		condition(validations...), matcher, condition(), condition(messages...), p.Spec.FailurePolicy, nil)
	return compiled, failure
}
