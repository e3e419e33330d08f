package engine

import (
	"helm-validate/internal/engine/judge"
)

// DefinedCRDs returns the CustomResourceDefinitions that a job would send, without checking the job. It does not render
// a chart that cannot have any CRDs.
func DefinedCRDs(job Job, env Env) []map[string]any {
	if job.Input.Chart != "" {
		env.Cache = &Cache{} // otherwise all charts would be in memory at once
		chart, err := env.Cache.chart(job.Files, job.Input.Chart, job.Helm)
		if err != nil || !chart.Index.MayHaveCRDs() {
			return nil
		}
	}
	documents, _ := Render(job, env) // checking the job reports the error
	return judge.CRDs(documents)
}
