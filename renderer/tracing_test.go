package renderer

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"helm-validate/internal/base/template/flow"
)

func releaseOf(t testing.TB, helmVersion int, files map[string]string) *Release {
	folder := t.TempDir()
	chart := fstest.MapFS{"Chart.yaml": {Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")}}
	for name, text := range files {
		chart[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(folder, chart); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(folder, helmVersion)
	if err != nil {
		t.Fatal(err)
	}
	release, err := loaded.Release(nil, Options{KubeVersion: "v1.34.0"})
	if err != nil {
		t.Fatal(err)
	}
	return release
}

const someValues = "{word: one, 'yes': true, none: null, big: 10000000, list: [a, b], map: {k: v, n: [1]}, " +
	"text: '{{ include \"h0\" $ }} x'}"

// randomTemplate returns a random template. It may call the helpers whose numbers are less than helpers.
func randomTemplate(dice *rand.Rand, helpers, depth int) string {
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	action := func(text string) string { return pick("{{ ", "{{- ") + text + pick(" }}", " -}}") }
	var text strings.Builder
	for range dice.IntN(6) {
		value := pick("$.Values.word", "$.Values.yes", "$.Values.none", "$.Values.absent", "$.Values.big",
			"$.Values.list", "$.Values.map", "`}}`", "$.Chart.Name", "1.5", `(lookup "v1" "Pod" "" "")`)
		helper := fmt.Sprintf(`"h%d" $`, dice.IntN(max(helpers, 1)))
		switch kind := dice.IntN(9); {
		case kind < 3:
			text.WriteString(pick("a: b\n", "  ", "\r\n", "{ ", "é\ue000", "<no value>", "- x\n---\n", "}}"))
		case kind == 3:
			text.WriteString(action(value + pick("", " | toYaml", " | quote", " | toJson | nindent 2")))
		case kind == 4:
			name := pick("$v", "$hv_")
			text.WriteString(action(name+" := "+value) + action(name+" = list "+name) + action(name) + "{{/* }} */}}")
		case kind == 5 && helpers > 0:
			filter := pick("", " | sha256sum", " | trunc 3", " | trim | indent 4", " | fromYaml | len")
			text.WriteString(action(pick("template "+helper, "include "+helper+filter, "tpl $.Values.text $")))
		case kind == 6 && depth > 0:
			keyword := pick("if ", "with ", "with $w := ")
			text.WriteString(action(keyword+value) + randomTemplate(dice, helpers, depth-1) +
				pick("", action("else"), action("else "+keyword+"$.Values.yes")) +
				randomTemplate(dice, helpers, depth-1) + action("end"))
		case kind == 7 && depth > 0:
			text.WriteString(action(pick("range ", "range $i, $e := ")+
				pick("$.Values.list", "$.Values.map", "$.Values.none")) +
				randomTemplate(dice, helpers, depth-1) +
				pick("", action("break"), action("continue"), action(".")) + action("end"))
		}
	}
	return text.String()
}

func TestTracingNeverChangesTheOutput(t *testing.T) {
	for seed := range uint64(300) {
		dice := rand.New(rand.NewPCG(seed, 0))
		files := map[string]string{
			"values.yaml": someValues, "templates/a.yaml": randomTemplate(dice, 3, 2),
			"templates/b.yaml": randomTemplate(dice, 3, 2),
		}
		for i := range 3 {
			files["templates/_h.tpl"] += fmt.Sprintf(`{{ define "h%d" }}%s{{ end }}`, i, randomTemplate(dice, i, 2))
		}
		if r := releaseOf(t, 3+int(seed%2), files); !compareTrace(t, r) {
			t.Fatalf("seed %d does not render: %v", seed, r.Render().Failures)
		}
	}
}

// compareTrace checks that a traced render has the same output as a plain one. It reports whether the chart
// renders at all.
func compareTrace(t *testing.T, r *Release) bool {
	plain, err := r.render(r.sources(), r.Values())
	if err != nil {
		if len(r.Render().Failures) == 0 {
			t.Errorf("no failure for %v", err)
		}
		return false
	}
	if again, _ := r.render(r.sources(), r.Values()); !maps.Equal(plain, again) {
		return true // random values
	}
	files := r.trace(nil)
	for name, want := range plain {
		file := files[name]
		if file == nil && strings.TrimSpace(want) == "" {
			continue
		} else if file == nil || file.frame == nil || file.frame.Output() != want {
			t.Fatalf("%s renders %q, and its instrumented copy does not: %q", name, want, r.sources())
		}
		// Each byte that is traced to literal text must equal the byte in the template.
		whole := &Document{Text: want, Template: name, Frame: file.frame, release: r}
		for offset := range min(len(want), 2000) {
			route := whole.Route(offset)
			if len(route) == 1 && !route[0].Action && route[0].Text() != want[offset:offset+1] || len(route) == 0 {
				t.Fatalf("byte %d of %q is traced to %v", offset, want, route)
			}
			whole.Inputs(Span{Start: offset, End: offset})
		}
	}
	return true
}

// unsteady matches templates that can be very slow, or whose output differs between renders.
var unsteady = regexp.MustCompile(`\d{4}|until|seq|repeat|gen|rand|now|uuid|crypt|derive|shuffle|keys|values|ago|` +
	`%p|htpasswd|\.Files|\.Capabilities`)

func FuzzTracer(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(randomTemplate(rand.New(rand.NewPCG(seed, 1)), 1, 2))
	}
	f.Add(`{{ block "b" . }}x{{ end }}{ {{- 'a' }}{{ define "e" }} {{ end }}`)
	f.Fuzz(func(t *testing.T, text string) {
		if unsteady.MatchString(text) {
			t.Skip()
		}
		r := releaseOf(t, 3, map[string]string{
			"values.yaml": someValues, "templates/a.yaml": text,
			"templates/_h.tpl": `{{ define "h0" }}h: {{ .Values.word }}{{ end }}`,
		})
		compareTrace(t, r)
		r.Index.Map(flow.Scope{})
	})
}

// Each template increments a counter in the values, so the output shows that each ran once, in Helm's order.
func TestRenderingContinuesAfterFailures(t *testing.T) {
	const count = 30
	for seed := range uint64(20) {
		dice := rand.New(rand.NewPCG(seed, 0))
		files := map[string]string{"values.yaml": "ran: 0", "templates/zz.txt": "{{ if .part }}included{{ end }}"}
		var failing, printed []string
		for i := range count {
			name, text := fmt.Sprintf("templates/%02d.yaml", i), `{{ $_ := set .Values "ran" (add1 .Values.ran) }}`
			if i == 0 || dice.IntN(3) == 0 {
				text, failing = text+`{{ fail "no" }}`, append(failing, "c/"+name)
			} else {
				text += `ran: {{ .Values.ran }} ` +
					`{{ include (print .Template.BasePath "/z" "z.txt") (dict "part" true) }}`
				printed = append(printed, fmt.Sprintf("ran: %d included", count-i))
			}
			files[name] = text
		}
		output := releaseOf(t, 3+int(seed%2), files).Render()
		var failed, got []string
		for _, f := range output.Failures {
			failed = append(failed, f.Template)
		}
		for _, d := range output.Documents {
			got = append(got, strings.TrimSpace(d.Text))
		}
		if !slices.Equal(failed, failing) || !slices.Equal(got, printed) {
			t.Fatalf("seed %d: %q failed, want %q; %q was printed, want %q", seed, failed, failing, got, printed)
		}
	}
}
