package engine

import (
	"slices"
	"strings"

	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
)

// mayShowSecrets reports whether a report needs redacting. It returns false if the report holds only the names of
// objects, and the job has no secret that a name could be made from.
func (r *run) mayShowSecrets(report finding.Report, result judge.Result) bool {
	hasText := len(report.Findings)+len(report.Notes) > 0 || r.OnRedactor != nil
	hasInputs := len(r.Values)+len(r.SecretValues)+len(r.plan.Installed) > 0 || r.Cluster.Client != nil
	return hasText || hasInputs || result.Release != nil && slices.ContainsFunc(result.Documents, redact.HoldsSecret)
}

// redactor returns a redactor for all the Secrets and flags that the job has seen.
// showsValues is set for a front end that prints more than the report.
func (r *run) redactor(result judge.Result, findings []finding.Finding, showsValues bool) *redact.Redactor {
	r.secrets.AddDocuments(slices.Concat(result.Documents, r.plan.Installed))
	r.secrets.AddPublic(strings.ReplaceAll(r.Operation.Release+" "+r.Operation.Namespace, Unknown, " "))
	if result.Release != nil {
		r.secrets.AddValues(result.Release.Values())
	}
	for _, live := range result.Checker.Sending.Live {
		r.secrets.AddObject(live)
	}
	for _, variables := range r.SecretValues {
		r.secrets.AddVariables(variables)
	}
	r.secrets.AddObject(map[string]any{"kind": "Secret", "stringData": Unknown}) // mask the placeholder too
	r.secrets.AddValues(r.plan.Stored.Config)
	if values, err := r.values(); err == nil {
		r.secrets.AddFlags(inspect.FlagTexts(r.plan.Values(values)))
	}
	return r.secrets.Redactor(redact.Subject{
		Release: result.Release, Output: result.Output, Findings: findings, ShowsValues: showsValues,
	})
}
