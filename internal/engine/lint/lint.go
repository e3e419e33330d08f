// Package lint runs the rules of helm lint that judge a chart's own files, and places what
// they say. Its rules on rendered objects are left out, since the API server's are stricter.
package lint

import (
	"fmt"
	"os"
	"path/filepath"

	"helm-validate/internal/base/inspect"
	"helm-validate/internal/engine/finding"
	"helm-validate/renderer"
)

type chart = inspect.Chart[renderer.File]

// Chart returns a warning for each complaint of Helm 3 or Helm 4 about the top chart of a release.
func Chart(release *renderer.Release, helm int) ([]finding.Finding, error) {
	folder, err := os.MkdirTemp("", "helm-validate-lint")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)

	charts := release.Inspect().Charts
	top, linter := charts[0], linterOf(helm)
	var findings []finding.Finding

	metadata := filepath.Join(folder, "metadata")
	if err := metadataOutline(charts).write(metadata); err != nil {
		return nil, err
	}
	for _, c := range linter.metadata(metadata) {
		findings = append(findings, inMetadata(top, c.text))
	}

	outline, samples := templatesOutline(top)
	if len(samples) == 0 {
		return findings, nil
	}
	templates := filepath.Join(folder, "templates")
	if err := outline.write(templates); err != nil {
		return nil, err
	}
	for _, c := range linter.templates(templates) {
		if samples[c.file] == nil {
			return nil, fmt.Errorf("%s: %s", c.file, c.text)
		}
		for _, file := range samples[c.file] {
			findings = append(findings, inTemplate(file, c.text))
		}
	}
	return findings, nil
}
