package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/kballard/go-shellquote"

	"helm-validate/scripts/internal/kubeconform"
)

// releasesPerChart is how many releases share one chart. The charts are made by helm create.
const releasesPerChart = 10

// A layout describes a GitOps repository for one tool. In its texts, # is replaced by the number of a
// release, and CHART by the name of that release's chart.
type layout struct {
	name        string
	top         map[string]string // files that the repository has once, by name
	declaration string            // the manifest for one release, which its values are appended to
	// indent is how far the values are indented in the declaration.
	indent int
}

const (
	values = `replicaCount: 2
image: {repository: registry.example/app-#, tag: "1.#"}
resources:
  requests: {cpu: 100m, memory: 128Mi}
ingress:
  enabled: true
  hosts:
    - host: app-#.example
      paths: [{path: /, pathType: Prefix}]
`
	helmRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app-#, namespace: apps}
spec:
  interval: 10m
  chart: {spec: {chart: ./charts/CHART, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  values:
`
	fluxKustomization = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {interval: 10m, prune: true, path: ./apps, targetNamespace: apps,
  sourceRef: {kind: GitRepository, name: flux-system}}
`
	application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: app-#, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: app-#}
  source:
    repoURL: https://git.example/deploy.git
    path: charts/CHART
    helm:
      valuesObject:
`
)

var layouts = []layout{
	{"Flux", map[string]string{"cluster/apps.yaml": fluxKustomization}, helmRelease, 4},
	{"Argo CD", nil, application, 8},
}

// write generates a repository with count releases. Next to the repository, it writes what the loop of helm template
// needs: a values file for each release, and a list of the releases.
func (l layout) write(folder string, count int) error {
	files, list := fstest.MapFS{}, ""
	put := func(name, text string) { files[name] = &fstest.MapFile{Data: []byte(text)} }
	for name, text := range l.top {
		put("repository/"+name, text)
	}
	pad := strings.Repeat(" ", l.indent)
	indentedValues := pad + strings.ReplaceAll(strings.TrimSpace(values), "\n", "\n"+pad) + "\n"
	for i := range count {
		fill := strings.NewReplacer("#", fmt.Sprint(i), "CHART", fmt.Sprint("chart-", i/releasesPerChart)).Replace
		put(fill("repository/apps/app-#.yaml"), fill(l.declaration+indentedValues))
		put(fill("values/app-#.yaml"), fill(values))
		list += fill("app-# CHART\n")
	}
	put("releases.txt", list)
	put("repository/charts/.keep", "")
	if err := os.CopyFS(folder, files); err != nil {
		return err
	}
	for i := 0; i < count; i += releasesPerChart {
		chart := filepath.Join(folder, "repository", "charts", fmt.Sprint("chart-", i/releasesPerChart))
		if err := run("helm", "create", chart); err != nil {
			return err
		}
	}
	return nil
}

// benchmarkReleases times a repository of each layout. It compares that with a shell loop of helm template and
// kubeconform over the same releases, and with a repository ten times as large.
func benchmarkReleases(folder string, _ []string) error {
	const releases = 200
	peer, err := kubeconform.Command(folder)
	if err != nil {
		return err
	}
	// With --strict, a release that was not checked fails the run.
	check := func(name string) string {
		return "cd " + shellquote.Join(name) + "/repository && exec " + ours + " --strict ."
	}
	var againstLoop, tenTimes []comparison
	for i, l := range layouts {
		small, large := filepath.Join(folder, fmt.Sprint("small", i)), filepath.Join(folder, fmt.Sprint("large", i))
		if err := errors.Join(l.write(small, releases), l.write(large, 10*releases)); err != nil {
			return err
		}
		release := pipeline(`"$name" "repository/charts/$chart" -f "values/$name.yaml"`, peer)
		loop := fmt.Sprintf("cd %s && while read -r name chart; do %s || exit; done <releases.txt",
			shellquote.Join(small), release)
		againstLoop = append(againstLoop, comparison{l.name, 0, check(small), loop})
		tenTimes = append(tenTimes, comparison{l.name, 0, check(large), check(small)})
	}
	return errors.Join(
		printTable(fmt.Sprint(releases, " releases"), "Loop", againstLoop...),
		printTable("Ten times the releases", "A tenth", tenTimes...),
	)
}
