package lint

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"helm-validate/renderer"
)

// A stubChart is a minimal chart, as file contents by name, with only what one group of Helm's rules looks
// at. Those rules read only from disk and each loads the whole chart again, so the real chart would be slow.
type stubChart map[string]string

func (stub stubChart) write(folder string) error {
	for name, text := range stub {
		file := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func bareChart(name string) string {
	return fmt.Sprintf("{apiVersion: v2, name: %q, version: 1.0.0}", name)
}

// metadataStub returns a chart with the top-level chart's metadata, and an empty chart for each direct subchart.
func metadataStub(charts []*chart) stubChart {
	stub := stubChart{}
	for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
		if file := charts[0].Files[name]; file != nil {
			stub[name] = file.Text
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
func templatesStub(top *chart) (stubChart, map[string][]*renderer.File) {
	stub := stubChart{"Chart.yaml": bareChart("outline")}
	samples := map[string][]*renderer.File{}
	for _, file := range top.TemplateFiles {
		name, text := "templates/plain", ""
		if strings.Contains(file.Text, releaseTime) {
			name, text = "templates/timed", "{{/* "+releaseTime+" */}}"
		}
		name += path.Ext(file.Path)
		stub[name] = text
		samples[name] = append(samples[name], file)
	}
	return stub, samples
}
