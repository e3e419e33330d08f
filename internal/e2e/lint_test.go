package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"testing/fstest"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

// TestAgainstHelmLint expects one warning, at the given line, for each warning or error of helm lint.
func TestAgainstHelmLint(t *testing.T) {
	const (
		head      = "apiVersion: v2\nname: shop\nversion: 1.0.0\n"
		subchart  = "apiVersion: v2\nname: db\nversion: 1.0.0\n"
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"
	)
	type files = map[string]string
	cases := map[string]struct {
		files files
		at    string
	}{
		"clean": {
			files{"Chart.yaml": head + "appVersion: '1.10'\nmaintainers: [{name: a, email: a@shop.example}]\n"}, "",
		},
		"appVersion": {files{"Chart.yaml": head + "appVersion: 1.10\n"}, "Chart.yaml:4"},
		"saved on Windows": {
			files{"Chart.yaml": "\ufeffapiVersion: v2\r\nname: shop\r\nversion: 1.0.0\r\nappVersion: 2\r\n"},
			"Chart.yaml:4",
		},
		"no apiVersion": {files{"Chart.yaml": "name: shop\nversion: 1.0.0\n"}, "Chart.yaml:1"},
		"short version": {files{"Chart.yaml": "apiVersion: v2\nname: shop\nversion: '1.0'\n"}, "Chart.yaml:3"},
		"unknown key":   {files{"Chart.yaml": head + "appversions: a\n"}, "Chart.yaml:4"},
		"email": {
			files{"Chart.yaml": head + "maintainers:\n- name: a\n- name: b\n  email: nowhere\n"}, "Chart.yaml:7",
		},
		"nameless": {files{"Chart.yaml": head + "maintainers:\n- email: a@shop.example\n"}, "Chart.yaml:4"},
		"source": {
			files{"Chart.yaml": head + "sources:\n- https://shop.example\n- shop.example\n"}, "Chart.yaml:6",
		},
		"icon": {files{"Chart.yaml": head + "icon: logo.png\n"}, "Chart.yaml:4"},
		"type in v1": {
			files{"Chart.yaml": "name: shop\napiVersion: v1\nversion: 1.0.0\ntype: application\n"}, "Chart.yaml:2",
		},
		"undeclared": {
			files{"Chart.yaml": head + "dependencies: []\n", "charts/db/Chart.yaml": subchart}, "Chart.yaml:4",
		},
		"declared": {
			files{
				"Chart.yaml":           head + "dependencies: [{name: db, version: 1.0.0, alias: store}]\n",
				"charts/db/Chart.yaml": subchart,
			}, "",
		},
		"extension": {files{"Chart.yaml": head, "templates/other.json": configMap}, "templates/other.json:1"},
		"release time": {
			files{"Chart.yaml": head, "templates/other.yaml": configMap + "# {{ .Release.Time }}\n"},
			"templates/other.yaml:4",
		},
		"library": {files{"Chart.yaml": head + "type: library\nappVersion: 1\n"}, "Chart.yaml:5"},
	}
	complaint := regexp.MustCompile(`(?m)^\[(ERROR|WARNING)\]`)
	for i, helm := range helms {
		program := filepath.Join(helm.Require(t), "helm")
		for name, c := range cases {
			t.Run(helm.Name+"/"+name, func(t *testing.T) {
				t.Parallel()
				folder, chart := t.TempDir(), fstest.MapFS{
					"templates/a.yaml": {Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n")},
				}
				for name, text := range c.files {
					chart[name] = &fstest.MapFile{Data: []byte(text)}
				}
				must(t, os.CopyFS(folder, chart))
				said, _ := exec.Command(program, "lint", folder).CombinedOutput()
				output, _ := run(t, folder, ".", "--helm-version", fmt.Sprint(3+i), "--output", "json")
				var report finding.Report
				must(t, json.Unmarshal([]byte(output), &report))
				var places []string
				for _, f := range report.Findings {
					equal(t, f.Rule, rule.HelmLint)
					places = append(places, fmt.Sprintf("%s:%d", f.Location.File, f.Location.Line))
				}
				want := slices.Repeat([]string{c.at}, len(complaint.FindAll(said, -1)))
				if !slices.Equal(places, want) {
					t.Errorf("got %q, want %q\n%s\n%s", places, want, said, output)
				}
			})
		}
	}
}
