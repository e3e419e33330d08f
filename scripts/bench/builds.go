package main

import (
	"path/filepath"

	"github.com/kballard/go-shellquote"
)

// The benchmarks in this file compare us with another build of helm-validate, such as the last release.

// effectiveValues is a chart with 25 features. For each feature, the user sets a boolean, a string, a number and an
// entry of a map.
var effectiveValues = growth{
	what: "100 effective values", count: 25,
	template: repeated{unit: "{{- if .Values.part#.enabled }}\n" + configMap + `data:
  host: {{ .Values.part#.host | quote }}
  port: {{ .Values.part#.port | quote }}
  {{- toYaml .Values.part#.extra | nindent 2 }}
{{- end }}
`},
	defaults: repeated{unit: "part#: {enabled: false, host: localhost, port: 80, extra: {} }\n"},
	values:   repeated{unit: "part#: {enabled: true, host: part-#.example, port: 80#0, extra: {zone: zone-#} }\n"},
}

// benchmarkValues compares the two builds on a generated chart with 100 values that all have an effect, and on charts
// with only their default values.
func benchmarkValues(folder string, charts []string) error {
	withValues, err := effectiveValues.write(filepath.Join(folder, "effective"), effectiveValues.count)
	if err != nil {
		return err
	}
	rows := []comparison{betweenBuilds(effectiveValues.what, withValues)}
	for _, chart := range charts {
		rows = append(rows, betweenBuilds(filepath.Base(chart)+", no values", shellquote.Join(chart)))
	}
	return printTable("Chart", "Other build", rows...)
}

// benchmarkStart compares the start-up of the two builds.
func benchmarkStart(string, []string) error {
	return printTable("Command", "Other build", betweenBuilds("version", "version"))
}

func betweenBuilds(input, arguments string) comparison {
	other := shellquote.Join(*against, "--kube-version", kubeVersion)
	return comparison{input, 0, ours + " " + arguments, other + " " + arguments}
}
