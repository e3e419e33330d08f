package spelling

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"image", "imagePullPolicy", "replicas", "id", "port", "sort"}
	for word, want := range map[string]string{
		"imgae": "image", "Image": "image", "image_pull_policy": "imagePullPolicy", "replcias": "replicas",
		"image": "", "ip": "", "picture": "", "fort": "port",
	} {
		if got := Nearest(word, slices.Values(known)); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestIsPlainSlip(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"replcias", "replicas"}: true, {"resource", "resources"}: true, {"Image", "image"}: true, {"pull_policy", "pullPolicy"}: true,
		{"minReplicas", "maxReplicas"}: false, {"post", "port"}: false, {"node1", "node12"}: false, {"httpPort", "httpsPort"}: false,
	} {
		if isPlainSlip(pair[0], pair[1]) != want {
			t.Errorf("isPlainSlip%q is not %v", pair, want)
		}
	}
}

func TestIndexAgreesWithNearest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, stem := range []string{"", "key", strings.Repeat("ab", filedLetters/2-2)} {
		word := func() string {
			letters := make([]byte, 1+random.IntN(10))
			for i := range letters {
				letters[i] = "abcB_"[random.IntN(5)]
			}
			return stem + string(letters)
		}
		var known []string
		for range 150 {
			known = append(known, word())
		}
		index := NewIndex(slices.Values(known))
		for range 300 {
			asked := word()
			if got, want := index.Nearest(asked), Nearest(asked, slices.Values(known)); got != want {
				t.Fatalf("the index takes %q for %q, want %q", asked, got, want)
			}
		}
	}
}
