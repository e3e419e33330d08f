package gitops

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"helm-validate/internal/engine"
	"helm-validate/internal/lab"
	"helm-validate/internal/source/placed"
)

// inflatedTemplates is a chart's template that prints everything that an entry of helmCharts can influence.
const inflatedTemplates = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  annotations: {namespace: {{ .Release.Namespace }}}
data:
  values: {{ toJson .Values | quote }}
  hasAPI: {{ .Capabilities.APIVersions.Has "shop.example/v1" | quote }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-test
  namespace: {{ .Release.Namespace }}
  annotations: {helm.sh/hook: test}
spec:
  containers: [{name: app, image: shop, envFrom: [{configMapRef: {name: generated}}]}]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-hook
  annotations: {helm.sh/hook: pre-install}
`

// inflatingOverlay returns a chart, a base that renders it and an overlay, with a random choice of options.
func inflatingOverlay(seed uint64) fstest.MapFS {
	random := rand.New(rand.NewPCG(seed, 0))
	some := func(indent string, lines ...string) (text string) {
		for _, line := range lines {
			if random.IntN(2) == 0 {
				text += indent + line + "\n"
			}
		}
		return text
	}
	order := []string{"override", "merge", "replace"}[random.IntN(3)]
	inline := "valuesInline: {a: inline, list: [inline], map: {c: inline}}"
	if order == "override" {
		inline = "valuesInline: {a: inline, b: null, list: [inline], map: {c: inline}}"
	}
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"base/charts/shop/Chart.yaml":         "{apiVersion: v2, name: shop, version: 1.0.0}",
		"base/charts/shop/values.yaml":        "{a: default, b: default, list: [default], map: {d: default}}",
		"base/charts/shop/templates/all.yaml": inflatedTemplates,
		"base/charts/shop/crds/shop.yaml": "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n" +
			"metadata: {name: shops.other.example}\n",
		"base/file.yaml":  "{a: file, b: file, list: [file], map: {e: file}}",
		"base/extra.yaml": "{map: {c: extra}}",
		"base/kustomization.yaml": "configMapGenerator: [{name: generated}]\n" + some("", "namespace: base") +
			"helmCharts:\n  - name: shop\n    valuesMerge: " + order + "\n" +
			some("    ", "releaseName: web", "namespace: entry", "valuesFile: file.yaml", inline,
				"additionalValuesFiles: [extra.yaml]", "includeCRDs: true", "skipTests: true", "skipHooks: true",
				"apiVersions: [shop.example/v1]"),
		"prod/kustomization.yaml": "resources: [../base]\n" +
			some("", "namespace: prod", "namePrefix: prod-", "images: [{name: shop, newTag: v2}]",
				`patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /immutable, value: true}'}]`),
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

// TestHelmChartsAreThoseOfKustomize compares what the jobs would check with kustomize build --enable-helm.
func TestHelmChartsAreThoseOfKustomize(t *testing.T) {
	program := filepath.Join(lab.Neighbours.Require(t), "kustomize")
	helm := filepath.Join(lab.Helm3.Require(t), "helm")
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			files, folder := inflatingOverlay(seed), t.TempDir()
			if err := os.CopyFS(folder, files); err != nil {
				t.Fatal(err)
			}
			var ours []placed.Value
			for _, u := range Discover(Request{Files: files, Name: "."}).Units() {
				for _, failure := range u.target.Failures {
					t.Fatal(failure)
				}
				documents, err := engine.Render(u.Job(engine.Job{}), engine.Env{})
				if err != nil {
					t.Fatal(err)
				}
				for _, d := range documents {
					ours = append(ours, placed.Of(d))
				}
			}
			compare(t, ours, folder, program, "build", "prod", "--enable-helm", "--helm-command", helm)
		})
	}
}
