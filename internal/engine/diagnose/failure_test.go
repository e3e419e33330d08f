package diagnose_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

var updateFailures = flag.Bool("update-failures", false, "rewrite the reports in testdata/failures.txt")

const failingDefaults = `name: shop
port: 80
share: 0.5
enabled: true
tags: [a]
image: {tag: stable}
version: 1.2.3
my-key: {inner: 1}
blank:
text: ""
`

// rawGo matches words from Go's and Helm's own error messages, which a report must not show.
var rawGo = regexp.MustCompile(`interface ?\{|\bfloat64 and|int64|reflect|runtime error|map\[|chartutil|` +
	`common\.Values|gotpl|executing "|error calling|Go struct|unmarshal|jsonschema|file:///|<[a-z]+>`)

// TestFailures checks one chart for each paragraph of testdata/failures.txt. A line is a file ("name: text"), a
// --set flag, or else the chart's template. Lines that start with "=>" are the expected report, which must be the
// same for Helm 3 and Helm 4.
func TestFailures(t *testing.T) {
	const golden = "testdata/failures.txt"
	content, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
		given, _, _ := strings.Cut(paragraph, "\n=>")
		report := reportOn(t, given, 3)
		if other := reportOn(t, given, 4); other != report {
			t.Errorf("%s\nHelm 3:%s\nHelm 4:%s", given, report, other)
		}
		if rawGo.MatchString(report) || strings.Contains(report, "hunter") {
			t.Errorf("%s shows raw Go or a secret:%s", given, report)
		}
		if given+report != paragraph && !*updateFailures {
			t.Errorf("got\n%s\nwant\n%s", given+report, paragraph)
		}
		actual = append(actual, given+report)
	}
	if *updateFailures {
		if err := os.WriteFile(golden, []byte(strings.Join(actual, "\n\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

var namedFile = regexp.MustCompile(`^([\w/.]+\.\w+): ?(.*)`)

func reportOn(t *testing.T, given string, helm int) (text string) {
	files := fstest.MapFS{}
	add := func(name, text string) {
		files[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "⏎", "\n") + "\n")}
	}
	add("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0, appVersion: a}")
	add("c/values.yaml", failingDefaults)
	add("c/templates/_h.tpl",
		`{{ define "c.labels" }}a{{ end }}{{ define "c.loop" }}{{ include "c.loop" . }}{{ end }}`)
	add("c/templates/ok.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	add("prod.yaml", "")
	flags := renderer.ValueFlags{Files: []string{"prod.yaml"}, FS: files}
	for line := range strings.SplitSeq(given, "\n") {
		if found := namedFile.FindStringSubmatch(line); found != nil {
			add(found[1], found[2])
		} else if assignment, isFlag := strings.CutPrefix(line, "--set "); isFlag {
			flags.Set = append(flags.Set, assignment)
		} else {
			// An action prints the #, so that the output is a YAML comment although the template's line is not one.
			add("c/templates/a.yaml", `{{"#"}} `+line)
		}
	}
	layers, err := flags.Layers()
	if err != nil {
		t.Fatal(err)
	}
	job := engine.Job{Files: &files, Input: engine.Input{Chart: "c"}, Values: layers, Helm: helm}
	report, err := engine.Check(t.Context(), job, engine.Env{})
	if err != nil || len(report.Panics) > 0 {
		t.Fatal(given, err, report.Panics)
	}
	for _, f := range report.Findings {
		if f.Severity == finding.Error || f.Rule == renderer.UncheckedValues {
			text += summarise(f)
		}
	}
	return text
}

func summarise(f finding.Finding) string {
	text := fmt.Sprintf("\n=> %s:%d: %s", f.Place().File, f.Place().Line, f.Message)
	if f.Hint != "" {
		text += "\n=> hint: " + f.Hint
	}
	if fix := f.Fix.InLines(); fix.File != "" {
		text += fmt.Sprintf("\n=> fix: %s-%d: %s", fix.Location, fix.EndColumn, fix.Text)
	}
	return text
}
