package engine

import (
	"sync"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/engine/lint"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// startLint runs the rules of helm lint in the background. It skips a chart archive, which the user does not edit.
func (r *run) startLint(release *renderer.Release) {
	if !r.chartIsFolder() {
		return
	}
	r.linted = sync.OnceValues(func() (findings []finding.Finding, err error) {
		if caught := panics.Catch(func() { findings, err = lint.Chart(release, r.Helm) }); caught != nil {
			return nil, caught
		}
		return findings, err
	})
	r.background.Go(func() { _, _ = r.linted() })
}

func (r *run) lintFindings() []finding.Finding {
	if r.linted == nil {
		return nil
	}
	findings, err := r.linted()
	if err != nil {
		r.note("the rules of helm lint were not run: %v", err)
	}
	return findings
}
