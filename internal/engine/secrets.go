package engine

import (
	"slices"
	"strings"

	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/redact"
)

// redactor gathers all that the job has seen of Secrets and of flags.
func (r *run) redactor(result judge.Result) *redact.Redactor {
	r.secrets.AddDocuments(slices.Concat(result.Documents, r.plan.Installed))
	r.secrets.AddPublic(strings.ReplaceAll(r.Operation.Release+" "+r.Operation.Namespace, Unknown, " "))
	if result.Release != nil {
		r.secrets.AddValues(result.Release.Values())
	}
	for _, live := range result.Checker.Sending.Live {
		r.secrets.AddObject(live)
	}
	for _, private := range append(slices.Clip(r.Private), map[string]any{"unknown": Unknown}) {
		r.secrets.AddObject(map[string]any{"kind": "Secret", "stringData": private})
	}
	r.secrets.AddValues(r.plan.Stored.Config)
	if values, err := r.values(); err == nil {
		r.secrets.AddFlags(r.plan.Values(values).FlagTexts())
	}
	return r.secrets.Redactor()
}
