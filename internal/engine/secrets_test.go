package engine_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/report"
	"helm-validate/renderer"
)

// mistakes are templates that each cause a finding. The test replaces $ with an expression that prints a secret.
var mistakes = []string{
	"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels:\n    word: \"{{ $ }}!\"",
	"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: \"a_{{ $ }}\"",
	"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: \"{{ $ }}\"\ndat: {}",
	"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  \"{{ $ }}/\": b",
	"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  above: \"{{ $ }}\"\n  port: {{ 80 }}",
	"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  word: {{ $ }}: x",
	"apiVersion: v1\nkind: Service\nmetadata:\n  name: a\nspec:\n  ports:\n    - port: \"{{ $ }}\"",
	"apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\ndata:\n  word: \"{{ $ }}!\"",
	"apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\nstringData:\n  word: |\n{{ $ }}: x",
	"{{ fail (print \"cannot use \" ($)) }}",
	"{{ tpl .Values.broken . }}",
	"{{ range .Values.users }}{{ if .admin }}\n" +
		"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndat: {}\n{{ end }}{{ end }}",
	job,
}

const job = "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: a\n" +
	"spec:\n  template:\n    spec:\n      restartPolicy: Never\n" +
	"      containers:\n        - name: a\n          image: a\n          args:\n            - \"{{ $ }}\""

func TestNoFormatShowsASecret(t *testing.T) {
	changes := map[string]func(string) string{
		"": func(s string) string { return s }, " | lower": strings.ToLower, " | upper": strings.ToUpper,
		" | b64enc": func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	}
	pipes := []string{"", " | lower", " | upper", " | b64enc"}
	for seed := range uint64(20 * len(mistakes)) {
		dice := rand.New(rand.NewPCG(seed, 0))
		secret, old := fmt.Sprintf("Plum%xTree", dice.Uint32()), fmt.Sprintf("Pear%xTree", dice.Uint32())
		key := []string{"password", "phrase"}[dice.IntN(2)]
		pipe := pipes[dice.IntN(len(pipes))]
		mistake := mistakes[int(seed)%len(mistakes)]
		vault := "apiVersion: v1\nkind: Secret\nmetadata: {name: vault}\nstringData:\n  a: %q\n  b: %q\n"
		files := &vfs.Overlay{Base: fstest.MapFS{
			"c/Chart.yaml":           {Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")},
			"c/templates/vault.yaml": {Data: fmt.Appendf(nil, vault, "{{ .Values."+key+" }}", "{{ .Values.broken }}")},
			"c/templates/app.yaml":   {Data: []byte(strings.ReplaceAll(mistake, "$", ".Values."+key+pipe))},
			"installed.yaml": {
				Data: fmt.Appendf(nil, vault+"---\n%s", old, "",
					strings.ReplaceAll(job, "{{ $ }}", changes[pipe](old))),
			},
		}}
		values := fmt.Sprintf("%s: %s\nbroken: 'a{{ %[2]s }}'\nusers: [{admin: false, %[1]s: %[2]s}]", key, secret)
		flags := renderer.ValueFlags{Files: []string{"-"}, Stdin: func() (string, error) { return values, nil }}
		if dice.IntN(2) == 0 {
			flags.Set = []string{key + "=" + secret}
		}
		layers, err := flags.Layers()
		if err != nil {
			t.Fatal(err)
		}
		outcome, err := engine.Check(t.Context(), engine.Job{
			Files: files, Input: engine.Input{Chart: "c"}, Values: layers,
			Installed: []engine.Input{{Manifests: []string{"installed.yaml"}}},
			Checks:    engine.Checks{Explore: true, ExploreBudget: 10},
		}, engine.Env{})
		if err != nil || outcome.Summary.Errors == 0 || len(outcome.Panics) > 0 {
			t.Fatalf("seed %d: want an error in\n%s\ngot %v %+v", seed, mistake, err, outcome)
		}
		printed := inAllFormats(t, outcome)
		for _, text := range []string{secret, old, changes[pipe](secret), changes[pipe](old)} {
			if at := strings.Index(strings.ToLower(printed), strings.ToLower(text[:10])); at >= 0 {
				t.Errorf("seed %d: the secret shows in …%s…", seed, printed[max(at-150, 0):at+len(text)])
			}
		}
	}
}

func inAllFormats(t *testing.T, outcome finding.Report) string {
	var printed bytes.Buffer
	for _, name := range report.Names() {
		format, _ := report.Named(name)
		if err := format.Write(&printed, outcome, report.Style{Verbose: true}); err != nil {
			t.Fatal(err)
		}
	}
	return printed.String()
}
