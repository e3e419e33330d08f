package lsp_test

import (
	"slices"
	"strings"
	"testing"
)

const flux = `-- clusters/prod/kustomization.yaml --
resources: [../../apps/shop]
patches: [{path: patch.yaml}]
-- clusters/prod/patch.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: apps}
spec:
  values:
    tier: front
-- apps/shop/kustomization.yaml --
resources: [release.yaml]
configMapGenerator:
  - {name: more, namespace: apps, files: [values.yaml=more.yaml], options: {disableNameSuffixHash: true}}
-- apps/shop/more.yaml --
ports: [8080]
-- apps/shop/release.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: apps}
spec: {interval: 1m, url: "https://git.example/fleet"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: apps}
spec:
  interval: 1m
  chart:
    spec: {chart: ./shop, sourceRef: {kind: GitRepository, name: flux-system}}
  valuesFrom: [{kind: ConfigMap, name: more}]
  values:
    replicas: 3
    image:
      policy: Never
`

func TestHelmRelease(t *testing.T) {
	const release, patch, more = "apps/shop/release.yaml", "clusters/prod/patch.yaml", "apps/shop/more.yaml"
	e := newEditor(t, project(t, shop, flux))
	e.open(release)
	e.expect(release)
	e.replace(release, "Never", "Nevr")
	if found := e.expect(release, "invalid-value"); found[0].RelatedInformation[0].Location.URI != e.uri(app) {
		t.Errorf("got %+v", found)
	}
	e.choose(release, "Nevr", "Fix all")
	e.expect(release)
	e.replace(release, "replicas: 3", "replicas: [3")
	if found := e.diagnostics(release); len(found) != 1 {
		t.Errorf("a half-typed release got %+v", found)
	}
	e.close(release)

	for file, edit := range map[string][2]string{patch: {"front", "not a label"}, more: {"8080", "80800"}} {
		e.open(file)
		e.expect(file)
		e.replace(file, edit[0], edit[1])
		e.expect(file, "invalid-value")
		e.close(file)
	}
	e.open(app)
	if got := e.definitions(app, ".Values.replicas"); !slices.Equal(got, []string{release + ":replicas: 3"}) {
		t.Errorf("the value is set at %q", got)
	}
}

const application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: apps}
  source:
    repoURL: https://git.example/fleet
    path: shop
    helm:
      valueFiles: [../envs/prod.yaml]
      valuesObject:
        replicas: 4
`

func TestApplication(t *testing.T) {
	const declaration, prod = "argo/shop.yaml", "envs/prod.yaml"
	e := newEditor(t, project(t, shop, "-- argo/.keep --\n-- envs/prod.yaml --\ntier: not a label\n"))
	e.open(prod)
	e.expect(prod)
	e.openAs(declaration, strings.Replace(application, "../envs/prod.yaml", "", 1))
	e.expect(declaration)
	e.replace(declaration, "valueFiles: [", "valueFiles: [../envs/prod.yaml")
	e.eventually(prod, "invalid-value")
	e.replace(prod, "not a label", "front")
	e.expect(prod)
	e.replace(declaration, "replicas: 4", "replicsa: 4")
	e.expect(declaration, "unused-value")

	// The chart is checked with the values that it is deployed with.
	e.open(app)
	e.replace(app, "kind:", `{{ if eq .Values.tier "web" }}{{ fail "choose a tier" }}{{ end }}kind:`)
	e.expect(app)
	e.close(declaration)
	e.eventually(app, "chart-refusal")
}

func TestKustomize(t *testing.T) {
	const patch = "overlay/patch.yaml"
	e := newEditor(t, project(t, `-- base/kustomization.yaml --
resources: [service.yaml]
-- base/service.yaml --
{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}
-- overlay/kustomization.yaml --
resources: [../base]
patches: [{path: patch.yaml}]
-- overlay/patch.yaml --
apiVersion: v1
kind: Service
metadata: {name: a}
spec:
  type: NodePort
`))
	e.open(patch, "overlay/kustomization.yaml")
	e.expect(patch) // The patch has no ports, but gets no diagnostic because the base has them.
	e.replace(patch, "NodePort", "NodPort")
	e.expect(patch, "invalid-value")
	e.replace("overlay/kustomization.yaml", "../base", "../bas")
	e.expect("overlay/kustomization.yaml", "invalid-build")
}

func TestAChartThatDeclaresApplications(t *testing.T) {
	const declared = "apps/templates/shop.yaml"
	e := newEditor(t, project(t, shop,
		"-- envs/prod.yaml --\ntier: front\n-- apps/Chart.yaml --\n{apiVersion: v2, name: apps, version: 1.0.0}\n-- "+
			declared+" --\n"+
			application+"---\n"+strings.NewReplacer("name: shop", "name: envs", "path: shop",
			"path: plain").Replace(application[:strings.Index(application, "    helm:")])+
			"-- plain/map.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"))
	e.open("envs/prod.yaml", declared)
	e.replace("envs/prod.yaml", "front", "not a label")
	e.expect("envs/prod.yaml", "invalid-value")
	e.replace(declared, "replicas: 4", "replicsa: 4")
	e.eventually(declared, "unused-value")
}
