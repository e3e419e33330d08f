package valueuse

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"helm-validate/internal/base/textfile"
	"helm-validate/renderer"
)

// releaseWithTypos returns a release whose template reads the given number of keys. For each, its values have
// one typo and one unrelated key.
func releaseWithTypos(tb testing.TB, keys int) *renderer.Release {
	var template, values strings.Builder
	for i := range keys {
		fmt.Fprintf(&template, "# {{ .Values.app.setting%d }}\n", i)
		fmt.Fprintf(&values, "  setitng%d: 1\n  unrelated%d: 1\n", i, i)
	}
	chart, err := renderer.LoadFS(fstest.MapFS{
		"shop/Chart.yaml":       {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
		"shop/templates/a.yaml": {Data: []byte(template.String())},
	}, "shop", 3)
	if err != nil {
		tb.Fatal(err)
	}
	merged, err := renderer.Merge([]renderer.Layer{{File: textfile.New("prod.yaml", "app:\n"+values.String())}}, 3)
	if err != nil {
		tb.Fatal(err)
	}
	release, err := chart.Release(merged, renderer.Options{KubeVersion: "v1.34.0"})
	if err != nil {
		tb.Fatal(err)
	}
	return release
}

// Each comparison of two words allocates, so allocations count the work.
func TestUnusedValuesGrowsLinearly(t *testing.T) {
	work := func(keys int) float64 {
		release := releaseWithTypos(t, keys)
		return testing.AllocsPerRun(1, func() {
			if found := len(Check(release)); found != 2*keys {
				t.Errorf("%d unused values, want %d", found, 2*keys)
			}
		})
	}
	if growth := work(2000) / work(200); growth > 12 {
		t.Errorf("ten times the keys take %.1f times the work", growth)
	}
}

func BenchmarkUnusedValues(b *testing.B) {
	for _, keys := range []int{200, 2000} {
		b.Run(fmt.Sprint(keys), func(b *testing.B) {
			release := releaseWithTypos(b, keys)
			b.ReportAllocs()
			for b.Loop() {
				Check(release)
			}
		})
	}
}
