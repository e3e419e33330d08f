package lint

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"helm-validate/renderer"
)

// An outline is as much of a chart as some of Helm's rules look at, by file name. Those rules
// only read from disk, and each loads the whole chart again.
type outline map[string]string

func (o outline) write(folder string) error {
	for name, text := range o {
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

// metadataOutline has the top chart's metadata, and the names of its subcharts.
func metadataOutline(charts []*chart) outline {
	o := outline{}
	for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
		if file := charts[0].Files[name]; file != nil {
			o[name] = file.Text
		}
	}
	for i, c := range charts {
		if c.Parent == charts[0] {
			o[fmt.Sprintf("charts/%d/Chart.yaml", i)] = bareChart(c.Name)
		}
	}
	return o
}

// releaseTime is the one text that Helm looks for in a template and that no rule of ours covers.
const releaseTime = ".Release.Time"

// templatesOutline has one sample for all templates that Helm's rules cannot tell apart, and
// also returns the templates that each sample stands for.
func templatesOutline(top *chart) (outline, map[string][]*renderer.File) {
	o, samples := outline{"Chart.yaml": bareChart("outline")}, map[string][]*renderer.File{}
	for _, file := range top.TemplateFiles {
		name, text := "templates/plain", ""
		if strings.Contains(file.Text, releaseTime) {
			name, text = "templates/timed", "{{/* "+releaseTime+" */}}"
		}
		name += path.Ext(file.Path)
		o[name], samples[name] = text, append(samples[name], file)
	}
	return o, samples
}
