package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing/fstest"
)

// prepare writes a chart's rendered stream, and a copy of it with one misspelt key.
func prepare(chart, folder string) (stream, broken string, err error) {
	rendered, err := exec.Command("helm", "template", "--kube-version", kubeVersion, chart).Output()
	if err != nil {
		return "", "", fmt.Errorf("helm template %s: %w", chart, err)
	}
	stream, broken = folder+".yaml", folder
	if err := errors.Join(os.WriteFile(stream, rendered, 0o644), os.CopyFS(broken, os.DirFS(chart))); err != nil {
		return "", "", err
	}
	// The mistake goes into the main container of the chart's own first workload.
	workload := regexp.MustCompile(`# Source: [^/]+/(templates/\S+)\n(?:#.*\n)*apiVersion: apps/v1\n`).FindSubmatch(rendered)
	if workload == nil {
		return "", "", fmt.Errorf("%s has no workload to break", chart)
	}
	file := filepath.Join(broken, string(workload[1]))
	template, err := os.ReadFile(file)
	before, containers, _ := strings.Cut(string(template), "      containers:")
	text := before + "      containers:" + strings.Replace(containers, "imagePullPolicy:", "imagePullPolcy:", 1)
	return stream, broken, errors.Join(err, os.WriteFile(file, []byte(text), 0o644))
}

const largeDocuments = 13_000

// writeLargeStream repeats the streams, each time as another release in another namespace.
func writeLargeStream(streams []string, file string) (path, description string, err error) {
	var once strings.Builder
	for _, stream := range streams {
		content, err := os.ReadFile(stream)
		if err != nil {
			return "", "", err
		}
		once.Write(content)
	}
	var large strings.Builder
	each, documents := strings.Count(once.String(), "\n# Source: "), 0
	for ; documents < largeDocuments; documents += each {
		name := fmt.Sprint("r", documents)
		namespace := "namespace: " + name
		rename := strings.NewReplacer("release-name", name, `namespace: "default"`, namespace, "namespace: default", namespace)
		large.WriteString(rename.Replace(once.String()))
	}
	return file, fmt.Sprintf("%d documents, %d MB", documents, large.Len()/1e6), os.WriteFile(file, []byte(large.String()), 0o644)
}

// A growth is a template that can be made any size.
type growth struct {
	what             string
	count, status    int
	head, unit, tail string
}

const configMap = "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map-%d\n"

var growths = []growth{
	{"documents", 2000, 0, "", configMap + "data: {a: b}\n", ""},
	{"template lines, with one error", 5000, 1, fmt.Sprintf(configMap, 0) + "data:\n", "  key%d: {{ .Release.Name }}\n", "dat: {}\n"},
	{"findings, one in each document", 500, 1, "", configMap + "dat: {a: {{ .Release.Name }} }\n", ""},
	{"findings, all in one document", 1000, 1, fmt.Sprintf(configMap, 0) + "data:\n", "  key%d: {{ .Release.Revision }}\n", ""},
}

func (g growth) write(chart string, count int) (string, error) {
	template := []byte(g.head)
	for i := range count {
		template = fmt.Appendf(template, g.unit, i)
	}
	return chart, os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml":         {Data: []byte("{apiVersion: v2, name: growth, version: 1.0.0}")},
		"templates/all.yaml": {Data: append(template, g.tail...)},
	})
}
