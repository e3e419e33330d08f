package probe

import (
	"fmt"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"helm-validate/internal/base/template/gotemplate"
)

func render(t *testing.T, text string, session *Session) string {
	t.Helper()
	lookup := template.FuncMap{
		"lookup": func(apiVersion, _, _, _ string) map[string]any { return session.Answer(apiVersion) },
	}
	parsed, err := template.New("").Funcs(sprig.TxtFuncMap()).Funcs(lookup).Parse(text)
	var output strings.Builder
	if err == nil {
		err = parsed.Execute(&output, map[string]any{"off": false, "word": "false", "map": map[string]any{"a": 0}})
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return output.String()
}

func TestProbesSeeArgumentsAndChangeNothing(t *testing.T) {
	for text, want := range map[string]string{
		`{ {{- .off | default true | quote -}} }`:                                "default[true false]",
		`{{ default (default 1 .missing) .off }}`:                                "default[1 <nil>] default[1 false]",
		`{{ (merge (dict) .map).a }}`:                                            "merge[map[] map[a:0]]",
		`{{ if and .word (not .off) }}a{{ end }}`:                                "if[false] if[false]",
		`{{ if and .off .word }}a{{ else if eq .word "}}" }}b{{ end }}`:          "if[false] if[false]",
		`{{ with $x := .word -}} {{ $x = coalesce $.off "-" }}{{ $x }}{{ end }}`: "if[false] coalesce[false -]",
		`{{ define "}}" }}{{ . }}{{ end }}{{ template "}}" default 2 .off }}`:    "default[2 false]",
		`{{ range $i, $v := default .map .off }}{{ $i }}{{ end }}`:               "default[map[a:0] false]",
	} {
		var set Set
		var seen []string
		got := render(t, set.Text(gotemplate.New("a", text)), set.Start(func(at *Point, arguments []any) any {
			seen = append(seen, at.Function+fmt.Sprint(arguments))
			return arguments[len(arguments)-1]
		}))
		if plain := render(t, text, nil); got != plain || strings.Join(seen, " ") != want {
			t.Errorf("%s\nprints %q for %q, and shows %q for %q", text, got, plain, seen, want)
		}
	}
}
