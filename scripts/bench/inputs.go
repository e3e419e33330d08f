package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/kballard/go-shellquote"
)

// prepare writes a chart's rendered manifests to a file, and a copy of the chart with one misspelt key
// to folder. It returns both paths.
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
	workloadStart := regexp.MustCompile(`# Source: [^/]+/(templates/\S+)\n(?:#.*\n)*apiVersion: apps/v1\n`)
	workload := workloadStart.FindSubmatch(rendered)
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

// writeLargeStream writes a file that repeats the streams, each time with another release name and namespace.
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
	each := strings.Count(once.String(), "\n# Source: ")
	documents := 0
	for ; documents < largeDocuments; documents += each {
		name := fmt.Sprint("r", documents)
		namespace := "namespace: " + name
		rename := strings.NewReplacer("release-name", name,
			`namespace: "default"`, namespace, "namespace: default", namespace)
		large.WriteString(rename.Replace(once.String()))
	}
	description = fmt.Sprintf("%d documents, %d MB", documents, large.Len()/1e6)
	return file, description, os.WriteFile(file, []byte(large.String()), 0o644)
}

// A growth is a chart that can be generated in any size, to measure how time grows with the input.
type growth struct {
	what          string // what the chart has many of
	count, status int    // the number of units in the small chart, and the expected exit status
	template      repeated
	// defaults are the chart's values, and values the user's.
	defaults, values repeated
	flags            string
}

// repeated is the text of a file: a head, many numbered copies of a unit, and a tail.
type repeated struct{ head, unit, tail string }

const (
	configMap = "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map-#\n"
	oneMap    = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map\n"
	secret    = "---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: secret-#\n"
	// deployment is written on one line, so that it can be a document or an item of a List.
	deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app#}, spec: {" +
		"selector: {matchLabels: {app: app#} }, " +
		"template: {metadata: {labels: {app: app#} }, spec: {containers: [{name: a, image: a}]} } } }\n"
	strayService = "---\napiVersion: v1\nkind: Service\nmetadata: {name: app#}\n" +
		"spec: {selector: {app: app#x}, ports: [{port: 80}]}\n"
)

var growths = []growth{
	{what: "documents", count: 2000, template: repeated{unit: configMap + "data: {a: b}\n"}},
	{what: "template lines, with one error", count: 5000, status: 1,
		template: repeated{oneMap + "data:\n", "  key#: {{ .Release.Name }}\n", "dat: {}\n"}},
	{what: "findings, one in each document", count: 500, status: 1,
		template: repeated{unit: configMap + "dat: {a: {{ .Release.Name }} }\n"}},
	{what: "findings, all in one document", count: 1000, status: 1,
		template: repeated{head: oneMap + "data:\n", unit: "  key#: {{ .Release.Revision }}\n"}},
	{
		what: "Secrets with findings", count: 300, status: 1,
		template: repeated{unit: secret + "data:\n  password: {{ .Values.password# }}\n"},
		defaults: repeated{unit: "password#: not-encoded-#\n"},
	},
	{
		what: "misspelt values keys", count: 300,
		template: repeated{head: oneMap + "data:\n", unit: "  key#: {{ .Values.setting#name | quote }}\n"},
		defaults: repeated{unit: "setting#name: a\n"}, values: repeated{unit: "seting#name: b\n"},
	},
	{
		what: "switches, with --explore", count: 100, flags: "--explore",
		template: repeated{head: oneMap + "data:\n", unit: "  {{- if .Values.switch# }}\n  key#: a\n  {{- end }}\n"},
		defaults: repeated{unit: "switch#: false\n"},
	},
	{what: "resources of one name, as JUnit", count: 300, status: 1,
		template: repeated{unit: "---\n" + oneMap + "unknown#: a\n"}, flags: "--output junit"},
	{what: "Services that select nothing", count: 20, template: repeated{unit: "---\n" + deployment + strayService}},
}

// writeFaultyDeployments writes Deployments that each have a misspelt key: once as a List, and once as separate
// documents. It returns both paths.
func writeFaultyDeployments(folder string, count int) (list, documents string, err error) {
	faulty := strings.Replace(deployment, "image: a", "image: a, imagePulPolicy: Always", 1)
	items := repeated{head: "apiVersion: v1\nkind: List\nitems:\n", unit: "- " + faulty}
	list, documents = filepath.Join(folder, "list.yaml"), filepath.Join(folder, "documents.yaml")
	return list, documents, errors.Join(
		os.WriteFile(list, items.file(count).Data, 0o644),
		os.WriteFile(documents, repeated{unit: "---\n" + faulty}.file(count).Data, 0o644),
	)
}

// effectiveValues is a chart with 25 features, for each of which the user sets a boolean, a string, a number
// and an entry of a map.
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

// file returns the text with count units. In each unit, # is replaced by the unit's number.
func (r repeated) file(count int) *fstest.MapFile {
	text := []byte(r.head)
	for i := range count {
		text = append(text, strings.ReplaceAll(r.unit, "#", strconv.Itoa(i))...)
	}
	return &fstest.MapFile{Data: append(text, r.tail...)}
}

// write generates the chart in folder, and returns the command-line arguments that check it.
func (g growth) write(folder string, count int) (string, error) {
	arguments := shellquote.Join(filepath.Join(folder, "chart"), "-f", filepath.Join(folder, "user.yaml"))
	return arguments + " " + g.flags, os.CopyFS(folder, fstest.MapFS{
		"chart/Chart.yaml":         {Data: []byte("{apiVersion: v2, name: growth, version: 1.0.0}")},
		"chart/templates/all.yaml": g.template.file(count),
		"chart/values.yaml":        g.defaults.file(count),
		"user.yaml":                g.values.file(count),
	})
}
