package renderer

import (
	"strings"
	"testing"
	"testing/fstest"
)

// renderForCheck renders one template with [Options.CheckOnly], in a chart that has the file a.txt.
func renderForCheck(t *testing.T, template, values string) Output {
	t.Helper()
	chart, err := LoadFS(fstest.MapFS{
		"chart/Chart.yaml":       {Data: []byte("{apiVersion: v2, name: chart, version: 1.0.0}")},
		"chart/values.yaml":      {Data: []byte(values)},
		"chart/a.txt":            {Data: []byte("content")},
		"chart/templates/a.yaml": {Data: []byte(template)},
	}, "chart", 3)
	if err != nil {
		t.Fatal(err)
	}
	release, err := chart.Release(nil, Options{KubeVersion: "v1.34.0", CheckOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	return release.Render()
}

func TestCheckOnlyKeepsFilesThatAreRead(t *testing.T) {
	for template, values := range map[string]string{
		`a: {{ .Files.Get "a.txt" }}`:            "",
		`a: {{ (index . "Files").Get "a.txt" }}`: "",
		`a: {{ tpl .Values.text . }}`:            `text: '{{ $.Files.Get "a.txt" }}'`,
	} {
		output := renderForCheck(t, template, values)
		if len(output.Documents) != 1 || output.Documents[0].Object()["a"] != "content" {
			t.Errorf("%s did not print the file", template)
		}
	}
}

func TestCheckOnlyReportsTheFunctionThatTheTemplateCalls(t *testing.T) {
	output := renderForCheck(t, `a: {{ (genCA "shop").Cert }}`, "")
	if len(output.Failures) != 1 {
		t.Fatalf("got %d failures, want 1", len(output.Failures))
	}
	message := output.Failures[0].Message
	if !strings.Contains(message, "genCA") || strings.Contains(message, "WithKey") {
		t.Errorf("got %q", message)
	}
}
