package stub

import (
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
)

func TestQuickCopiesPrintTheSame(t *testing.T) {
	render := func(text string) string {
		c := &chart.Chart{
			Metadata:  &chart.Metadata{Name: "shop"},
			Templates: []*chart.File{{Name: "templates/a", Data: []byte(text)}},
			Files:     []*chart.File{{Name: "colour", Data: []byte("blue")}},
		}
		values := map[string]any{"port": 80, "site": map[string]any{"Files": map[string]any{"a": "x"}}}
		output, err := engine.Render(c, chartutil.Values{"Values": values})
		if err != nil {
			t.Fatal(err)
		}
		return output["shop/templates/a"]
	}
	if render(WithQuickCopies(`{{ eq (printf "%p" (deepCopy .).Files) (printf "%p" .Files) }}`)) != "true" {
		t.Error("the copy does not share the chart's files")
	}
	for _, text := range []string{
		`{{ $c := deepCopy . }}{{ $_ := set $c.Values "port" 81 }}{{ $c.Values }} {{ .Values }}`,
		`{{ (deepCopy .).Files.Get "colour" }}`,
		`{{ (merge (deepCopy $) (dict "name" "shop")).name }} {{ deepCopy $ | keys | sortAlpha -}}`,
		`{{ with .Values.site }}{{ $c := deepCopy . }}{{ $_ := set $c.Files "b" "y" }}{{ $c }} {{ . }}{{ end }}`,
		`{{ range list dict }}{{ deepCopy . }}{{ end }}`,
		`{{ with split "," "shop,books" }}{{ deepCopy . }}{{ end }}`,
		`{{ with list 1 2 }}{{ deepCopy . }}{{ end }}`,
		`deepCopy . | {{ "deepCopy . |" }} {{ deepCopy .Values }} {{ (deepCopy .).Values }}`,
	} {
		quick := WithQuickCopies(text)
		if got, want := render(quick), render(text); quick == text || got != want {
			t.Errorf("%s prints %s, want a changed template that prints %s", quick, got, want)
		}
	}
}
