package stub

import (
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

func TestQuickCopiesPrintTheSame(t *testing.T) {
	render := func(text string, context any) string {
		var output strings.Builder
		parsed := template.Must(template.New("").Funcs(sprig.TxtFuncMap()).Parse(text))
		if err := parsed.Execute(&output, context); err != nil {
			t.Fatal(err)
		}
		return output.String()
	}
	chart := map[string]any{"Files": map[string][]byte{"a": {1}}, "Values": map[string]any{"port": 80}}
	for _, c := range []struct {
		text    string
		context any
	}{
		{`{{ $c := deepCopy . }}{{ $_ := set $c.Values "port" 81 }}{{ $c }} {{ . }}`, chart},
		{`{{ merge (deepCopy $) (dict "name" "shop") }} {{ deepCopy $ | toJson -}} {{ . }}`, chart},
		{`{{ deepCopy . }}`, []any{1, 2}},
		{`{{ deepCopy . }}`, map[string]any{}},
		{`{{ deepCopy . }}`, map[string]string{"name": "shop"}},
		{`deepCopy . | {{ "deepCopy . |" }} {{ deepCopy .Values }} {{ deepCopy . }}`, chart},
	} {
		quick := WithQuickCopies(c.text)
		if got, want := render(quick, c.context), render(c.text, c.context); quick == c.text || got != want {
			t.Errorf("%s prints %s, want a changed template that prints %s", quick, got, want)
		}
	}
}
