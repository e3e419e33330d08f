package renderer

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/helmsdk"
)

func withDefaults(t *testing.T, chart *Chart, err error) *Release {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	release, err := chart.Release(nil, Options{KubeVersion: "v1.34.0"})
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func chartFiles(names ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for _, folder := range names {
		name := folder[strings.LastIndex(folder, "/")+1:]
		metadata := "{apiVersion: v2, version: 1.0.0, name: " + name + "}"
		files[folder+"/Chart.yaml"] = &fstest.MapFile{Data: []byte(metadata)}
	}
	return files
}

// Reusing an earlier load and skipping copies of a library must give the same output as Helm's engine does
// with every file of a freshly loaded chart.
func TestReloadAndSkippedCopiesChangeNoOutput(t *testing.T) {
	for _, helm := range []int{3, 4} {
		t.Run(fmt.Sprint("Helm ", helm), func(t *testing.T) { editAtRandom(t, helm) })
	}
}

func editAtRandom(t *testing.T, helm int) {
	folders := []string{"top", "top/charts/a", "top/charts/b", "top/charts/a/charts/c"}
	libraries := []string{
		`{{ define "x" }}1{{ end }}one`,
		`{{ define "x" }}2{{ end }}{{ define "y" }}{{ end }}two`,
		`{{ define "y" }}3{{ end }}{{ .Values.n }}`,
	}
	dice, files := rand.New(rand.NewPCG(1, 0)), chartFiles(folders...)
	put := func(name, text string) { files[name] = &fstest.MapFile{Data: []byte(text)} }
	put("top/templates/_zz.tpl", libraries[1])
	for _, folder := range folders {
		put(folder+"/templates/_lib.tpl", libraries[0])
		put(folder+"/templates/map.yaml",
			`a: {{ include "x" . }}-{{ include "y" . }}-{{ include (print .Template.BasePath "/_lib.tpl") . }}`)
	}
	chart, err := LoadFS(files, "top", helm)
	spared := 0
	for round := range 100 {
		if folder := folders[dice.IntN(len(folders))]; dice.IntN(3) == 0 {
			put(folder+"/values.yaml", fmt.Sprintf("%s\"n\": %d", strings.Repeat("\n", dice.IntN(3)), round))
		} else {
			put(folder+"/templates/_lib.tpl", libraries[dice.IntN(len(libraries))])
		}
		withDefaults(t, chart, err).Setting(fieldpath.New("n"))
		chart, err = chart.Reload(files, "top")
		fresh, errFresh := LoadFS(files, "top", helm)
		r, judge := withDefaults(t, chart, err), withDefaults(t, fresh, errFresh)
		got, errGot := r.render(r.sources(), r.Values())
		values := fieldpath.Clone(judge.Values()).(map[string]any)
		want, errWant := judge.prepared.Render(helmsdk.Input{Sources: judge.sources(), Values: values})
		if errGot != nil || errWant != nil || !maps.Equal(got, want) {
			t.Fatalf("round %d: got %q %v, want %q %v", round, got, errGot, want, errWant)
		}
		key := fieldpath.New("n")
		if a, b := r.Setting(key).Name, judge.Setting(key).Name; a.Start != b.Start {
			t.Fatalf("round %d: the value is at %d, want %d", round, a.Start, b.Start)
		}
		traced := r.trace([]string{"top/charts/a/templates/map.yaml"})
		const name = "top/charts/a/templates/map.yaml"
		if output := traced[name].frame.Output(); output != want[name] {
			t.Fatalf("round %d: the instrumented template prints %q, want %q", round, output, want)
		}
		spared += len(r.copies())
	}
	if spared < 100 {
		t.Errorf("only %d copies were left out", spared)
	}
}

func TestARememberedMergeIsOnlyForTheSameRelease(t *testing.T) {
	files := chartFiles("top")
	files["top/templates/a.yaml"] = &fstest.MapFile{Data: []byte(
		`{{ .Values.a }} {{ .Release.Name }} {{ $_ := set .Values "a" 0 }}`)}
	chart, err := LoadFS(files, "top", 3)
	for round := range 40 {
		withDefaults(t, chart, err)
		chart, err = chart.Reload(files, "top")
		value, name := round%3+1, fmt.Sprint("r", round%2)
		options := Options{Name: name, KubeVersion: "v1.34.0"}
		r, errRelease := chart.Release((*Values)(nil).With(fieldpath.New("a"), value), options)
		if errRelease != nil {
			t.Fatal(errRelease)
		}
		got, _ := r.render(r.sources(), r.Values())
		if got["top/templates/a.yaml"] != fmt.Sprintf("%d %s ", value, name) {
			t.Fatalf("round %d: got %q", round, got)
		}
	}
}

func TestTracingAFileThatIncludesAComputedName(t *testing.T) {
	files := chartFiles("top")
	files["top/templates/a.yaml"] = &fstest.MapFile{Data: []byte(
		`a: {{ include (printf "%s/%s.yaml" .Template.BasePath "b") . | len }}`)}
	files["top/templates/b.yaml"] = &fstest.MapFile{Data: []byte("b: 1")}
	chart, err := LoadFS(files, "top", 3)
	traced := withDefaults(t, chart, err).trace([]string{"top/templates/a.yaml"})
	file := traced["top/templates/a.yaml"]
	if file.frame == nil || file.frame.Output() != "a: 4" || !file.needs["top/templates/b.yaml"] {
		t.Errorf("got %+v", file)
	}
}

func TestOnlyAValueThatCanReachItselfIsGuarded(t *testing.T) {
	cases := map[string]bool{".Values.other": false, ".Values.config.text": true, "(toYaml .Values.config)": true}
	for value, endless := range cases {
		files := chartFiles("top")
		files["top/values.yaml"] = &fstest.MapFile{Data: []byte(
			`{other: a, config: {text: '{{ include "run" (dict "text" ` + value + ` "top" $) }}'}}`)}
		files["top/templates/a.yaml"] = &fstest.MapFile{Data: []byte(
			`{{ define "run" }}{{ tpl .text .top }}{{ end }}a: {{ tpl .Values.config.text . }}`)}
		chart, err := LoadFS(files, "top", 3)
		if r := withDefaults(t, chart, err); len(r.tplTexts()) != 1 || r.cannotRecur(r.tplTexts()) == endless {
			t.Errorf("with %s, want the search for endless recursion to run: %t", value, endless)
		}
	}
}
