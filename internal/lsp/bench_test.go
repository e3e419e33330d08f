package lsp_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/lsp/position"
)

var (
	charts    = flag.String("charts", "", "folders for BenchmarkEdits, with commas between them")
	editCount = flag.Int("edits", 1000, "how many edits BenchmarkEdits makes to each chart")
)

// A keystroke is an edit that replaces the line that the benchmark added to a file. The new line includes the number of
// the edit, so that no text occurs twice.
type keystroke struct {
	kind, file, line string
	// rule is the rule of the error that the edit must cause, if any.
	rule string
}

// BenchmarkEdits measures the time from an edit to its diagnostics, over the real pipes, and alternates that with
// runs of helm template from PATH. It also compares the resident memory of the server and its worker after the
// tenth edit and after the last. Each chart needs its dependencies, a workload, templates/_helpers.tpl and the
// value commonLabels.
func BenchmarkEdits(b *testing.B) {
	if *charts == "" {
		b.Skip("needs -charts")
	}
	for chart := range strings.SplitSeq(*charts, ",") {
		b.Run(filepath.Base(chart), func(b *testing.B) {
			for b.Loop() {
				benchmarkEdits(b, chart)
			}
		})
	}
}

func benchmarkEdits(b *testing.B, chart string) {
	helmTemplate := func() []byte {
		output, err := exec.Command("helm", "template", chart).Output()
		if err != nil {
			b.Fatalf("helm template %s: %v", chart, err)
		}
		return output
	}
	workload := regexp.MustCompile(`# Source: [^/]+/(templates/\S+)\n(?:#.*\n)*apiVersion: apps/v1\n`).
		FindSubmatch(helmTemplate())
	if workload == nil {
		b.Fatalf("%s has no workload to edit", chart)
	}
	e, template := newEditor(b, chart), string(workload[1])
	const helpers, values = "templates/_helpers.tpl", "values.yaml"
	lines := map[string]string{template: "workingDir: /start", helpers: `{{- define "edit" }}{{ end }}`,
		values: "commonLabels: {}"}
	before, containers, _ := strings.Cut(e.text(template), "      containers:")
	policy := regexp.MustCompile(`\n +imagePullPolicy:`).FindString(containers)
	e.openAs(template, before+"      containers:"+strings.Replace(containers, policy,
		strings.TrimSuffix(policy, "imagePullPolicy:")+lines[template]+policy, 1))
	e.openAs(helpers, e.text(helpers)+lines[helpers])
	e.open(values)
	e.diagnostics(values)
	worker := e.worker()

	keystrokes := []keystroke{
		{"half-typed", template, "workingDir: {{ .Values.dir%d", "template-syntax"},
		{"mistake", template, "workingDri: /dir%d", "unknown-field"},
		{"template", template, "workingDir: /dir%d", ""},
		{"helper", helpers, `{{- define "edit" }}%d{{ end }}`, ""},
		{"values", values, "commonLabels: {edit: n%d}", ""},
	}
	times, memory := map[string][]time.Duration{}, map[int]int{}
	for n := 1; n <= *editCount; n++ {
		k := keystrokes[(n-1)%len(keystrokes)]
		start, line := strings.LastIndex(e.text(k.file), lines[k.file]), fmt.Sprintf(k.line, n)
		if k.file == values {
			start = strings.Index(e.text(k.file), "\n"+lines[k.file]) + 1
		}
		edit := protocol.TextEdit{Range: position.NewIndex(e.text(k.file)).Range(start, start+len(lines[k.file])),
			NewText: line}
		started := time.Now()
		e.edit(k.file, edit)
		found := e.diagnostics(k.file)
		took := time.Since(started)
		lines[k.file], times[k.kind], times["all"] = line, append(times[k.kind], took), append(times["all"], took)
		if errors := slices.DeleteFunc(slices.Clone(found),
			func(d diagnostic) bool { return d.Severity != 1 }); strings.Join(codes(errors), " ") != k.rule {
			b.Fatalf("edit %d (%s) got %+v", n, k.kind, found)
		}
		if n == 10 || n == *editCount {
			for _, p := range processes(b) {
				if p.id == e.server.Process.Pid || p.id == worker.id {
					memory[n] += p.memory
				}
			}
		}
		if n%11 == 0 { // so that it follows each kind of edit equally often
			started := time.Now()
			helmTemplate()
			times["helm"] = append(times["helm"], time.Since(started))
		}
	}
	if e.worker().id != worker.id {
		b.Fatal("the worker was replaced, so its memory says nothing")
	}
	percentile := func(kind string, percent int) float64 {
		return slices.Sorted(slices.Values(times[kind]))[len(times[kind])*percent/100].Seconds() * 1000
	}
	helm := percentile("helm", 50)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(helm, "helm-ms")
	b.ReportMetric(percentile("all", 50)/helm, "median/helm")
	b.ReportMetric(percentile("all", 95)/helm, "p95/helm")
	for _, k := range keystrokes {
		b.ReportMetric(percentile(k.kind, 50)/helm, k.kind+"/helm")
	}
	b.ReportMetric(float64(memory[10])/1024, "MiB-after-10")
	b.ReportMetric(float64(memory[*editCount])/float64(memory[10]), "memory-growth")
}
