// Package lint runs the rules of helm lint that check a chart's own files, and finds the line for each
// message. It omits the rules on rendered objects, because the API server's validation is stricter.
package lint

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing/fstest"

	rules3 "helm.sh/helm/v3/pkg/lint/rules"
	support3 "helm.sh/helm/v3/pkg/lint/support"
	rules4 "helm.sh/helm/v4/pkg/chart/v2/lint/rules"
	support4 "helm.sh/helm/v4/pkg/chart/v2/lint/support"

	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// Chart lints the top-level chart of a release, and returns a warning for each message. helm is the
// major version of Helm whose rules to use.
func Chart(release *renderer.Release, helm int) ([]finding.Finding, error) {
	charts := inspect.Charts(release)
	messages, err := lintStub(metadataStub(charts), helm, false)
	if err != nil {
		return nil, err
	}
	var findings []finding.Finding
	for _, m := range messages {
		findings = append(findings, inMetadata(charts[0], m.text))
	}

	stub, samples := templatesStub(charts[0])
	if len(samples) == 0 {
		return findings, nil
	}
	if messages, err = lintStub(stub, helm, true); err != nil {
		return nil, err
	}
	for _, m := range messages {
		if samples[m.file] == nil {
			return nil, fmt.Errorf("%s: %s", m.file, m.text)
		}
		for _, file := range samples[m.file] {
			findings = append(findings, inTemplate(file, m.text))
		}
	}
	return findings, nil
}

// A message is a warning or error from helm lint. Recommendations, such as adding an icon, are dropped.
type message struct{ file, text string }

// lintStub runs the lint rules of Helm 3 or Helm 4 on a stub: either those for templates, or those for the metadata.
// A stub is a minimal chart with only what those rules look at. The rules read only from disk, and each loads the
// whole chart again, so linting the real chart would be slow.
func lintStub(stub fstest.MapFS, helm int, templates bool) (messages []message, err error) {
	folder, err := os.MkdirTemp("", "helm-validate-lint")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	if err := os.CopyFS(folder, stub); err != nil {
		return nil, err
	}
	helm3 := &support3.Linter{ChartDir: folder}
	helm4 := &support4.Linter{ChartDir: folder}
	switch {
	case helm == 4 && templates:
		rules4.Templates(helm4, "default", nil)
	case helm == 4:
		rules4.Chartfile(helm4)
		rules4.Dependencies(helm4)
	case templates:
		rules3.TemplatesWithKubeVersion(helm3, nil, "default", nil)
	default:
		rules3.Chartfile(helm3)
		rules3.Dependencies(helm3)
	}
	for _, m := range helm3.Messages {
		if m.Severity > support3.InfoSev {
			messages = append(messages, message{m.Path, m.Err.Error()})
		}
	}
	for _, m := range helm4.Messages {
		if m.Severity > support4.InfoSev {
			messages = append(messages, message{m.Path, m.Err.Error()})
		}
	}
	return messages, nil
}

func stubFile(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func bareChart(name string) *fstest.MapFile {
	return stubFile(fmt.Sprintf("{apiVersion: v2, name: %q, version: 1.0.0}", name))
}

// metadataStub returns a chart with the top-level chart's metadata, and an empty chart for each direct subchart.
func metadataStub(charts []*inspect.Chart) fstest.MapFS {
	stub := fstest.MapFS{}
	for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
		if file := charts[0].Files[name]; file != nil {
			stub[name] = stubFile(file.Text)
		}
	}
	for i, c := range charts {
		if c.Parent == charts[0] {
			stub[fmt.Sprintf("charts/%d/Chart.yaml", i)] = bareChart(c.Name)
		}
	}
	return stub
}

// releaseTime is the only text that Helm's rules search templates for and that our own rules do not cover.
const releaseTime = ".Release.Time"

// templatesStub returns a chart with one sample template for each group of templates that Helm's rules
// treat alike. It also returns the real templates of each group, by the name of the sample.
func templatesStub(top *inspect.Chart) (fstest.MapFS, map[string][]*renderer.File) {
	stub := fstest.MapFS{"Chart.yaml": bareChart("outline")}
	samples := map[string][]*renderer.File{}
	for _, file := range top.TemplateFiles {
		name, text := "templates/plain", ""
		if strings.Contains(file.Text, releaseTime) {
			name, text = "templates/timed", "{{/* "+releaseTime+" */}}"
		}
		name += path.Ext(file.Path)
		stub[name] = stubFile(text)
		samples[name] = append(samples[name], file)
	}
	return stub, samples
}
