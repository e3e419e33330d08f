package helmfile

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/lab"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

const entry = "helmfile.yaml.gotmpl"

// A sample is a random repository. Each text that starts with "mark" is written once, so its place is known.
type sample struct {
	*rand.Rand
	files fstest.MapFS
	marks int
}

func (s *sample) oneOf(texts ...string) string { return texts[s.IntN(len(texts))] }

func (s *sample) maybe(text string) string { return s.oneOf("", text) }

// put adds a file. Each @ becomes a new mark, and each ? a random value.
func (s *sample) put(name string, parts ...string) {
	text := regexp.MustCompile(`\?`).ReplaceAllStringFunc(strings.Join(parts, ""), func(string) string {
		return s.oneOf("@", "@", "yes", "false", "0", "1.10", "010", `"7"`, `""`, "[]", "[@]", "null", "2026-01-02")
	})
	text = regexp.MustCompile(`@`).ReplaceAllStringFunc(text, func(string) string {
		s.marks++
		return fmt.Sprintf("mark%03dx", s.marks)
	})
	s.files[name] = &fstest.MapFile{Data: []byte(text)}
}

func (s *sample) stateValues() string {
	return "{tag: @, " + s.maybe("any: ?, ") + "deep: {" + s.maybe("a: ?, ") + s.maybe("b: ?, ") + "c: @}, " +
		"db: {enabled: " + s.oneOf("true", "true", "false") + "}}"
}

func (s *sample) release(name, top string) string {
	return "  - name: " + name + "\n    chart: " + top + "chart\n" +
		s.maybe("    namespace: own\n") +
		s.maybe("    labels: {tier: web}\n") +
		s.maybe(s.oneOf("    condition: db.enabled\n", "    installed: {{ .Values.db.enabled }}\n")) +
		s.maybe("    inherit: [{template: app"+s.maybe(", except: [values]")+"}]\n") +
		"    values:\n      - inline: ?\n        shared: {a: ?}\n" +
		s.maybe("      - "+top+"values/plain.yaml\n") +
		s.maybe("      - "+top+"values/*.gotmpl\n") +
		s.maybe("      - fromState: {{ .Values.tag }}\n") +
		s.maybe("    set:\n      - {name: shared.a, value: "+s.oneOf("@", "1.10", `"7"`, "true", `"a,{b}"`, `""`)+"}\n"+
			s.maybe("      - {name: list, values: [one, 2]}\n")+
			s.maybe("      - {name: text, file: "+top+"values/text.txt}\n")) +
		s.maybe("    setString: [{name: shared.b, value: 12}]\n")
}

func TestHelmfileHasTheOtherFieldsOfARelease(t *testing.T) {
	folder, text := t.TempDir(), "releases:\n  - name: shop\n    chart: ./shop\n"
	for field := range strings.FieldsSeq(releaseShape.others) {
		text += "    " + field + ": null\n"
	}
	if err := os.WriteFile(filepath.Join(folder, "helmfile.yaml"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	helm := filepath.Join(lab.Helm3.Require(t), "helm")
	command := exec.Command(filepath.Join(lab.Neighbours.Require(t), "helmfile"), "--helm-binary", helm, "build")
	command.Dir = folder
	command.Env = []string{"HOME=" + t.TempDir(), "HELMFILE_UPGRADE_NOTICE_DISABLED=true"}
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func newSample(seed uint64) *sample {
	s := &sample{Rand: rand.New(rand.NewPCG(seed, 0)), files: fstest.MapFS{}}
	s.put("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n")
	s.put("chart/templates/all.yaml", "release: {{ list .Release.Namespace .Release.Name .Values | toJson }}\n")
	s.put("env/common.yaml", s.stateValues())
	s.put("env/prod.yaml.gotmpl", "name: {{ .Environment.Name }}\ndeep: {b: ?}\n", s.maybe("tag: @\n"))
	s.put("environments.yaml", "environments:\n  default:\n    values: [env/common.yaml]\n",
		"  prod:\n    values: [env/common.yaml, env/prod.yaml.gotmpl", s.maybe(", "+s.stateValues()), "]\n")
	s.put("values/text.txt", "two\nlines\n")
	s.put("values/plain.yaml", "shared:\n  a: ?\n  b: ?\nplain: @\n")
	s.put("values/_helpers.tpl", `{{ define "who" }}{{ .Release.Name }}-{{ .Release.Namespace }}{{ end }}`)
	s.put("values/app.yaml.gotmpl", "literal: @\ntag: {{ .Values.tag | quote }}\n",
		"deep: {{- toYaml .Values.deep | nindent 2 }}\n",
		`any: {{ .Values | get "any" "unset" | toJson }}`+"\n",
		`absent: {{ .StateValues | getOrNil "no.such" | toJson }}`+"\n",
		`who: {{ include "who" . }}`+"\n",
		`twice: {{ tpl "{{ .Environment.Name }}" . }}`+"\n",
		`read: {{ readFile "plain.yaml" | fromYaml | setValueAtPath "plain" 1 | keys | sortAlpha | toJson }}`+"\n",
		"{{- if eq .Environment.Name \"prod\" }}\nonlyProd: @\n{{- end }}\n")
	templates := "templates:\n  app:\n" + s.maybe("    namespace: shared\n") +
		"    values: [{shared: {a: ?, c: @}}]\n" +
		s.maybe("    valuesTemplate: [{named: '{{`{{ .Release.Name }}`}}'}]\n") +
		s.maybe("    setTemplate: [{name: shared.a, value: '{{`{{ .Environment.Name }}`}}'}]\n")
	s.put("base.yaml.gotmpl", templates, s.maybe("releases:\n"+s.release("based", "./")))
	s.put("child/helmfile.yaml.gotmpl", s.maybe("environments: {default: {}, "+s.maybe("prod: {}")+"}\n"),
		"values: [", s.stateValues(), "]\n---\n", templates,
		"releases:\n", s.release("child", "../"), s.release("other", "../"))
	s.put(entry, "bases: [environments.yaml]\n", s.maybe("values: ["+s.stateValues()+"]\n"),
		"---\nbases: [base.yaml.gotmpl]\n", s.maybe("namespace: forced\n"),
		s.maybe("releases:\n"+s.release("replaced", "./")+"---\n"),
		"helmfiles:\n  - path: child/helmfile.yaml.gotmpl\n",
		s.maybe("    selectors: ["+s.oneOf("tier=web", "name!=other")+"]\n"),
		s.maybe("    values: ["+s.oneOf("env/common.yaml", s.stateValues())+"]\n"),
		"releases:\n", s.release("shop", "./"))
	return s
}

// releases returns the releases that the Builder finds in an environment of the sample.
func (s *sample) releases(t *testing.T, environment string) (releases []*deploy.Target) {
	repository := &deploy.Repository{Location: deploy.Location{Top: "."}, Files: s.files}
	for _, target := range (&Builder{Environment: environment}).Build(repository, entry) {
		for _, failure := range target.Failures {
			t.Fatalf("%s: %s", target.Name, failure.Message)
		}
		if target.Release != nil {
			releases = append(releases, target)
		}
	}
	return releases
}

func TestReleasesMatchHelmfile(t *testing.T) {
	helmfile := filepath.Join(lab.Neighbours.Require(t), "helmfile")
	helm := filepath.Join(lab.Helm3.Require(t), "helm")
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, folder := newSample(seed), t.TempDir()
			if err := os.CopyFS(folder, s.files); err != nil {
				t.Fatal(err)
			}
			environment := s.oneOf("default", "prod", "prod")
			command := exec.Command(helmfile, "--helm-binary", helm, "-e", environment, "template", "--skip-deps")
			command.Dir = folder
			command.Env = []string{"HOME=" + t.TempDir(), "HELMFILE_UPGRADE_NOTICE_DISABLED=true"}
			printed, err := command.CombinedOutput()
			if err != nil && !strings.Contains(string(printed), "no releases found") {
				t.Fatalf("%v\n%s", err, printed)
			}
			want := map[string]any{}
			for _, match := range regexp.MustCompile(`(?m)^release: (.*)`).FindAllSubmatch(printed, -1) {
				var fields []any
				if err := json.Unmarshal(match[1], &fields); err != nil {
					t.Fatal(err)
				}
				want[strings.TrimPrefix(fmt.Sprint(fields[0], "/", fields[1]), "default")] = fields[2]
			}
			got := map[string]any{}
			for _, release := range s.releases(t, environment) {
				got[release.Operation.Namespace+"/"+release.Operation.Release] = mergedValues(t, release.Release)
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("in %s we find\n%v\nand helmfile installs\n%v", environment, got, want)
			}
		})
	}
}

// mergedValues returns the values that Helm is given, with JSON's types.
func mergedValues(t *testing.T, release *deploy.Release) (values any) {
	var layers []renderer.Layer
	for _, layer := range release.Layers {
		if layer.File != nil {
			layers = append(layers, renderer.Layer{File: layer.File, Assign: layer.Assign})
		}
	}
	merged, err := renderer.Merge(layers, 3)
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(merged.Merged)
	if err == nil {
		err = json.Unmarshal(text, &values)
	}
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestValuesArePlacedWhereTheyAreWritten(t *testing.T) {
	marks := 0
	for seed := range uint64(50) {
		for _, release := range newSample(seed).releases(t, "prod") {
			for _, layer := range release.Release.Layers {
				if layer.File == nil {
					continue
				}
				values := placed.Read(layer.File)[0]
				for field, value := range fieldpath.Walk(values.Data) {
					mark, _ := value.(string)
					if !strings.HasPrefix(mark, "mark") {
						continue
					}
					marks++
					if written := placeOf(values.At(field)).Written(); written.Text() != mark {
						t.Fatalf("seed %d: %s is placed at %q in %s", seed, field, written.Text(), written.File.Path)
					}
				}
			}
		}
	}
	if marks == 0 {
		t.Fatal("the samples have no marks")
	}
}
