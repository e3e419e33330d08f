package engine

import (
	"slices"
	"strings"

	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// markRandomNames tells each finding which of the names in it change from run to run.
func (r *run) markRandomNames(findings []finding.Finding, result judge.Result) {
	if result.Release == nil || len(findings) == 0 {
		return
	}
	mentioned := slices.DeleteFunc(slices.Clone(result.Documents), func(d *renderer.Document) bool {
		name := d.Head().Name
		return name == "" || !slices.ContainsFunc(findings, func(f finding.Finding) bool {
			return f.Resource.Name == name || strings.Contains(f.Message, name)
		})
	})
	var names map[string]string
	r.panics.Run(func() { names = rerender.RandomNames(result.Release, mentioned) })
	for i := range findings {
		findings[i].RandomNames = names
	}
}
