package pitfall

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"text/template/parse"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/renderer"
)

// readings lists the ways in which a template can read the key NAME of the map PARENT.
var readings = []string{
	`{{ .Values.PARENT.NAME }}`,
	`{{ $.Values.PARENT.NAME | quote }}`,
	`{{ with .Values.PARENT }}{{ .NAME }}{{ end }}`,
	`{{ $part := .Values.PARENT }}{{ $part.NAME }}`,
	`{{ $all := .Values }}{{ $all.PARENT.NAME }}`,
	`{{ (.Values.PARENT).NAME }}`,
	`{{ index .Values.PARENT "NAME" }}`,
	`{{ dig "NAME" "" .Values.PARENT }}`,
	`{{ define "PARENT" }}{{ .NAME }}{{ end }}{{ include "PARENT" .Values.PARENT }}`,
	`{{ define "PARENT" }}{{ .part.NAME }}{{ end }}{{ include "PARENT" (dict "part" .Values.PARENT) }}`,
	"{{ if and true\n  .Values.PARENT.NAME }}a{{ end }}",
}

// The quick text search in chartsWithNearMisses exists only to save work, so it must find each chart in which the
// flow analysis finds a typo.
func TestSearchFindsEachTypoThatTheAnalysisDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"timeZone", "replicas", "hostname", "storageSize", "logLevel"}
	for range 200 {
		var template, values strings.Builder
		wrong := random.IntN(3)
		for i, parent := range []string{"web", "worker", "cache"} {
			name := names[random.IntN(len(names))]
			fmt.Fprintf(&values, "%s: {%s: a}\n", parent, name)
			if at := 1 + random.IntN(len(name)-2); i == wrong {
				name = name[:at] + name[at+1:]
			}
			reading := readings[random.IntN(len(readings))]
			fmt.Fprintln(&template, strings.NewReplacer("PARENT", parent, "NAME", name).Replace(reading))
		}
		release := releaseOf(t, template.String(), values.String())
		if unread := valueuse.Find(release, release.Values(), true); len(unread) != 1 || unread[0].Mention == nil {
			t.Fatalf("the analysis finds %v in\n%s%s", unread, &template, &values)
		}
		if r := newReview(release); !r.nearMisses()[r.Charts[0]] {
			t.Fatalf("the search misses the typo in\n%s%s", &template, &values)
		}
	}
}

// A false match of the scan costs a full analysis, so names that only look like typos must not match.
func TestScanIgnoresNamesThatAreNotValues(t *testing.T) {
	const template = `{{ toYaml .Values.web }}{{ .Chart.AppVersion }}{{ include "shop.sysctl.image" . }}`
	if r := newReview(releaseOf(t, template, "web: {apiVersion: a, sysctls: b}")); r.nearMisses()[r.Charts[0]] {
		t.Error("the scan takes a field of .Chart, or a word in a string, for a typo")
	}
}

// layouts lists the ways to write an action with the text BODY.
var layouts = []string{
	"{{BODY}}", "{{ BODY }}", "{{- BODY -}}", "{{\n\tBODY\n}}",
	`{{/* "}} */}}{{ BODY }}`, `{{ "}}" }}{{ BODY }}`, "{{ `\"` }}{{ BODY }}", `{{ '"' }}{{ BODY }}`,
}

// layOut returns a template that has each of the semicolon-separated actions in a random layout.
func layOut(random *rand.Rand, actions string) string {
	text := "# "
	for body := range strings.SplitSeq(actions, "; ") {
		if random.IntN(2) == 0 {
			body = strings.NewReplacer(" | ", "|", " := ", ":=", " ", "\n  ").Replace(body)
		}
		if random.IntN(2) == 0 {
			body = strings.ReplaceAll(body, `"`, "`")
		}
		text += strings.Replace(layouts[random.IntN(len(layouts))], "BODY", body, 1)
	}
	return text
}

// The probes see every value that a call loses. A scan exists only to skip the render with probes, so it must ask for
// that render whenever the probes would see a loss.
func TestScansFindEachLossThatTheProbesDo(t *testing.T) {
	const values = `{web: {isOn: false, word: "false", text: "a: 1\n---\nb: 2"}, pools: [{size: 0}]}`
	const helpers = `{{ define "no" }}false{{ end }}{{ define "two" }}a: 1` + "\n---\nb: 2{{ end }}"
	zeros := func(r *review) bool { return len(r.zeros()) > 0 }
	texts := func(r *review) bool { return len(r.falseTexts()) > 0 }
	helper := func(r *review) bool { return r.falseHelper() }
	documents := func(r *review) bool { return r.extraDocuments() }
	random := rand.New(rand.NewPCG(3, 4))
	for _, mistake := range []struct {
		actions string
		scan    func(*review) bool
	}{
		{`.Values.web.isOn | default true`, zeros},
		{`coalesce $.Values.web.isOn true`, zeros},
		{`default true (index .Values.web "isOn")`, zeros},
		{`$a := .Values.web.isOn; $b := $a; $b | default true`, zeros},
		{`with .Values.web; default true .isOn; end`, zeros},
		{`range .Values.pools; .size | default 3; end`, zeros},
		{`range $p := .Values.pools; $n := get $p "size"; default 3 $n; end`, zeros},
		{`if .Values.web.word; 1; end`, texts},
		{`$w := .Values.web; $w.word | not`, texts},
		{`if and true (dig "word" "" .Values.web); 1; end`, texts},
		{`if include "no" .; 1; end`, helper},
		{`if false; 1; else if not (include "no" $); 2; end`, helper},
		{`$no := include "no" .; if $no; 1; end`, helper},
		{`.Values.web.text | fromYaml`, documents},
		{`with .Values.web.text; fromYaml .; end`, documents},
		{`$text := tpl .Values.web.text .; (fromYaml $text).a`, documents},
		{`$text := include "two" .; $text | fromYaml`, documents},
	} {
		for range 10 {
			template := helpers + layOut(random, mistake.actions)
			r := newReview(releaseOf(t, template, values))
			if len(r.observe(r.release).losses) == 0 {
				t.Fatalf("the probes see no loss in\n%s", template)
			} else if !mistake.scan(r) {
				t.Fatalf("the scan misses the loss in\n%s", template)
			}
		}
	}
}

func TestScanFindsEachWordThatTheParserDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		text := layOut(random, `$a := .Files.Get "a}}b"; if eq $.Release.name (now | date "{{"); $a.größe; end`)
		template := gotemplate.New("a", text)
		if _, err := template.Trees(); err != nil {
			t.Fatal(err)
		}
		var scanned []string
		for a := range actionsOf(template) {
			scanned = slices.AppendSeq(scanned, a.words)
		}
		for _, site := range template.Sites() {
			for _, word := range gotemplate.Words(site.Node) {
				if word.Type() != parse.NodeText && !slices.Contains(scanned, word.String()) {
					t.Fatalf("the scan misses %s in\n%s", word, text)
				}
			}
		}
	}
}

// The scan of a values file's lines must find each repeated key and each respelt word that the parsed file has.
func TestScanFindsEachMistakeInValuesThatTheParserDoes(t *testing.T) {
	shapes := []string{
		"A: X\nB: Y", "p:\n  A: X # note\n\n  B: Y", "p:\n- A: X\n  B: Y", "p:\n  - - A: X\n      B: Y",
		"A:\n  - X\nB:\n- Y", "A: |\n  text\nB: Y", "p: {A: X, B: Y}", "{A: X, B: [Y]}", "p: {\n  A: X,\n  B: Y\n}",
		"\"A\": &a X\n'B': Y", "A:\n  X\nB:\n  Y", "A : X\r\nB: Y\r\n", "p:\n- {A: X, B: Y}",
	}
	random := rand.New(rand.NewPCG(7, 8))
	r := newReview(releaseOf(t, "", ""))
	for range 1000 {
		pick := func(words ...string) string { return words[random.IntN(len(words))] }
		text := strings.NewReplacer(
			"A", "one", "B", pick("one", "two", "two"), "X", pick("a", "b", "off"), "Y", pick("c", "d", "No"),
		).Replace(pick(shapes...))
		tree, err := yamldoc.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		seen := map[string]bool{}
		for _, entry := range tree.Written() {
			if (seen[entry.Path.String()] || r.mayChange(entry.Scalar)) && !r.isWorthParsing(text) {
				t.Fatalf("the scan misses %s in\n%s", entry.Path, text)
			}
			seen[entry.Path.String()] = true
		}
	}
}

func releaseOf(t *testing.T, template, values string) *renderer.Release {
	chart, err := renderer.LoadFS(fstest.MapFS{
		"shop/Chart.yaml":       {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
		"shop/values.yaml":      {Data: []byte(values)},
		"shop/templates/a.yaml": {Data: []byte(template)},
	}, "shop", 3)
	if err != nil {
		t.Fatal(err)
	}
	release, err := chart.Release(nil, renderer.Options{KubeVersion: "v1.34.0"})
	if err != nil {
		t.Fatal(err)
	}
	return release
}
