// Package lint runs the rules of helm lint that check a chart's own files, and finds the line for each
// message. It omits the rules on rendered objects, because the API server's validation is stricter.
package lint

import (
	"fmt"
	"os"
	"path/filepath"

	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

type chart = inspect.Chart

// Chart lints the top-level chart of a release, and returns a warning for each message. helm is the
// major version of Helm whose rules to use.
func Chart(release *renderer.Release, helm int) ([]finding.Finding, error) {
	folder, err := os.MkdirTemp("", "helm-validate-lint")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)

	charts := inspect.Charts(release)
	top := charts[0]
	var findings []finding.Finding

	metadata := filepath.Join(folder, "metadata")
	if err := metadataStub(charts).write(metadata); err != nil {
		return nil, err
	}
	for _, c := range lintFolder(helm, metadata, false) {
		findings = append(findings, inMetadata(top, c.text))
	}

	stub, samples := templatesStub(top)
	if len(samples) == 0 {
		return findings, nil
	}
	templates := filepath.Join(folder, "templates")
	if err := stub.write(templates); err != nil {
		return nil, err
	}
	for _, c := range lintFolder(helm, templates, true) {
		if samples[c.file] == nil {
			return nil, fmt.Errorf("%s: %s", c.file, c.text)
		}
		for _, file := range samples[c.file] {
			findings = append(findings, inTemplate(file, c.text))
		}
	}
	return findings, nil
}
