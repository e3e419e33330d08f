package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/kballard/go-shellquote"
)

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

// benchmarkGrowth compares each generated chart with one of a tenth of its size. It also compares faulty Deployments
// in a List with the same ones as separate documents.
func benchmarkGrowth(folder string, _ []string) error {
	var rows []comparison
	for i, g := range growths {
		small, errSmall := g.write(filepath.Join(folder, fmt.Sprint("small", i)), g.count)
		large, errLarge := g.write(filepath.Join(folder, fmt.Sprint("large", i)), 10*g.count)
		if err := errors.Join(errSmall, errLarge); err != nil {
			return err
		}
		input := fmt.Sprintf("%s, from %d", g.what, g.count)
		rows = append(rows, comparison{input, g.status, ours + " " + large, ours + " " + small})
	}
	list, documents, err := writeFaultyDeployments(folder, 100)
	if err != nil {
		return err
	}
	asList := comparison{"100 faulty Deployments", 1, ours + " " + list, ours + " " + documents}
	return errors.Join(printTable("Ten times the", "A tenth", rows...), printTable("A List", "As documents", asList))
}
