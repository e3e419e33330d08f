package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"

	"helm-validate/scripts/internal/kubeconform"
)

// benchmarkCharts compares us with kubeconform: on each chart as it is and with one mistake, on the chart's rendered
// manifests, and on one large stream of such manifests.
func benchmarkCharts(folder string, charts []string) error {
	peer, err := kubeconform.Command(folder)
	if err != nil {
		return err
	}
	var valid, oneError, postRenderer, asPlugin []comparison
	var streams []string
	for _, chart := range charts {
		name := filepath.Base(chart)
		stream, broken, err := prepare(chart, filepath.Join(folder, name))
		if err != nil {
			return err
		}
		streams = append(streams, stream)
		chart = shellquote.Join(chart)
		valid = append(valid, comparison{name, 0, ours + " " + chart, pipeline(chart, peer)})
		oneError = append(oneError, comparison{name, 1, ours + " " + broken, pipeline(broken, peer)})
		postRenderer = append(postRenderer, comparison{name, 0, ours + " <" + stream, peer + " <" + stream})
		if *plugin {
			throughHelm := "helm validate --kube-version " + kubeVersion + " " + chart
			asPlugin = append(asPlugin, comparison{name, 0, throughHelm, pipeline(chart, peer)})
		}
	}
	large, size, err := writeLargeStream(streams, filepath.Join(folder, "large.yaml"))
	if err != nil {
		return err
	}
	return errors.Join(
		printTable("Valid chart", "Pipeline", valid...),
		printTable("Chart with one error", "Pipeline", oneError...),
		printTable("Rendered manifests", "kubeconform", postRenderer...),
		printTable("Through Helm", "Pipeline", asPlugin...),
		printTable("Large stream", "kubeconform", comparison{size, 0, ours + " " + large, peer + " " + large}),
	)
}

// benchmarkCRDs compares us with kubeconform on charts that are mostly CRDs. helm template runs with --include-crds, so
// that both tools check the same documents.
func benchmarkCRDs(folder string, charts []string) error {
	peer, err := kubeconform.Command(folder)
	if err != nil {
		return err
	}
	var rows []comparison
	for _, chart := range charts {
		name, chart := filepath.Base(chart), shellquote.Join(chart)
		rows = append(rows, comparison{name, 0, ours + " " + chart, pipeline(chart+" --include-crds", peer)})
	}
	return printTable("Chart of CRDs", "Pipeline", rows...)
}

// pipeline returns the shell command that pipes helm template to a validator.
func pipeline(arguments, validator string) string {
	return "helm template --kube-version " + kubeVersion + " " + arguments + " | " + validator
}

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
