package inspect

import (
	"math/rand/v2"
	"regexp"
	"testing"
	"testing/fstest"

	"helm-validate/renderer"
)

func TestLargeReleaseNamesItsLargestFile(t *testing.T) {
	for size, want := range map[int]int{300 << 10: 0, 900 << 10: 1} {
		noise := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		chart, err := renderer.LoadFS(fstest.MapFS{
			"shop/Chart.yaml":       {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
			"shop/logo.png":         {Data: noise},
			"shop/templates/a.yaml": {Data: []byte("{apiVersion: v1, kind: ConfigMap}")},
		}, "shop", 3)
		if err != nil {
			t.Fatal(err)
		}
		r, err := chart.Release(nil, renderer.Options{KubeVersion: "v1.34.0"})
		if err != nil {
			t.Fatal(err)
		}
		failures := CheckSize(r, r.Render())
		largest := regexp.MustCompile(`largest files are \S+logo.png`)
		if len(failures) != want || want == 1 && !largest.MatchString(failures[0].Message) {
			t.Errorf("%d bytes: got %v", size, failures)
		}
	}
}
