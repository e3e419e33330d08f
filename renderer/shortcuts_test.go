package renderer

import (
	"strings"
	"testing"
	"testing/fstest"
)

// releaseForCheck returns a release with [Options.CheckOnly], of a chart that has one template and the file a.txt.
func releaseForCheck(t *testing.T, template, values string) *Release {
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
	return release
}

func TestCheckOnlyKeepsFilesThatAreRead(t *testing.T) {
	for template, values := range map[string]string{
		`a: {{ .Files.Get "a.txt" }}`:            "",
		`a: {{ (index . "Files").Get "a.txt" }}`: "",
		`a: {{ tpl .Values.text . }}`:            `text: '{{ $.Files.Get "a.txt" }}'`,
	} {
		output := releaseForCheck(t, template, values).Render()
		if len(output.Documents) != 1 || output.Documents[0].Object()["a"] != "content" {
			t.Errorf("%s did not print the file", template)
		}
	}
}

func TestCheckOnlyKeepsFilesIfTheOutputIsComparedWithHelms(t *testing.T) {
	for _, isCompared := range []bool{false, true} {
		release := releaseForCheck(t, `a: {{ toJson . | quote }}`, "")
		if isCompared {
			release.Adopt(nil)
		}
		if text := release.Render().Documents[0].Text; strings.Contains(text, "a.txt") != isCompared {
			t.Errorf("compared: %t; got %s", isCompared, text)
		}
	}
}

func TestCheckOnlyReportsTheFunctionThatTheTemplateCalls(t *testing.T) {
	output := releaseForCheck(t, `a: {{ (genCA "shop").Cert }}`, "").Render()
	if len(output.Failures) != 1 {
		t.Fatalf("got %d failures, want 1", len(output.Failures))
	}
	message := output.Failures[0].Message
	if !strings.Contains(message, "genCA") || strings.Contains(message, "WithKey") {
		t.Errorf("got %q", message)
	}
}
