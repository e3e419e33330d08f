package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kballard/go-shellquote"

	"helm-validate/internal/lab"
)

// benchmarkUpgrade compares helm upgrade through the post-renderer with a plain one, against an API server on
// loopback. The two use different versions of the chart, so each upgrade changes every object that has a version label.
func benchmarkUpgrade(folder string, charts []string) error {
	programs, err := lab.Kubernetes(lab.ServerVersions[34]).Install()
	if err != nil {
		return err
	}
	cluster, err := lab.StartCluster(programs)
	if err != nil {
		return err
	}
	defer cluster.Stop()
	var rows []comparison
	for _, chart := range charts {
		name := filepath.Base(chart)
		flags := []string{"--kubeconfig", cluster.Kubeconfig, "--namespace", name}
		upgrade := func(chart string) string {
			return "helm upgrade " + shellquote.Join(append(flags, name, chart)...)
		}
		older, newer := filepath.Join(folder, name+"-1"), filepath.Join(folder, name+"-2")
		if err := errors.Join(copyChart(chart, older, "1.0.0"), copyChart(chart, newer, "1.0.1")); err != nil {
			return err
		} else if err := run("helm", append(flags, "install", "--create-namespace", name, older)...); err != nil {
			return err
		}
		rows = append(rows, comparison{name, 0, upgrade(newer) + " --post-renderer helm-validate", upgrade(older)})
	}
	return printTable("Upgrade", "Without the post-renderer", rows...)
}

// copyChart copies a chart to folder, and gives the copy another version.
func copyChart(chart, folder, version string) error {
	if err := os.CopyFS(folder, os.DirFS(chart)); err != nil {
		return err
	}
	file := filepath.Join(folder, "Chart.yaml")
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	versionLine := regexp.MustCompile(`(?m)^version:.*`)
	return os.WriteFile(file, versionLine.ReplaceAll(content, []byte("version: "+version)), 0o644)
}

// benchmarkPlan compares the time to check an upgrade with and without --plan. The arguments are pairs of an old and a
// new version of a chart.
func benchmarkPlan(_ string, charts []string) error {
	if len(charts)%2 != 0 {
		return errors.New("give the charts in pairs: the old version, and the new one")
	}
	var rows []comparison
	for pair := range slices.Chunk(charts, 2) {
		check := ours + " " + shellquote.Join(pair[1], "--upgrade-from", pair[0])
		rows = append(rows, comparison{filepath.Base(pair[1]), 0, check + " --plan", check})
	}
	return printTable("Plan", "Without --plan", rows...)
}
