package renderer

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestLargeReleaseNamesItsLargestFile(t *testing.T) {
	for size, want := range map[int]int{300 << 10: 0, 900 << 10: 1} {
		noise := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		r := releaseOf(t, 3, map[string]string{"logo.png": string(noise), "templates/a.yaml": "{apiVersion: v1, kind: ConfigMap}"})
		failures := r.CheckSize(r.Render())
		if len(failures) != want || want == 1 && !regexp.MustCompile(`largest files are \S+logo.png`).MatchString(failures[0].Message) {
			t.Errorf("%d bytes: got %v", size, failures)
		}
	}
}
