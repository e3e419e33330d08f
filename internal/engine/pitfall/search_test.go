package pitfall

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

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
