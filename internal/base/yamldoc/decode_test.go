package yamldoc

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"testing"

	"sigs.k8s.io/yaml"
)

// Helm and the API server read YAML through sigs.k8s.io/yaml.
func TestValuesMeanWhatTheyMeanToKubernetes(t *testing.T) {
	scalars := []string{
		"on", "Off", "y", "N", "yes", "'yes'", "true", "TRUE", "~", "null", "",
		"0775", "0o17", "089", "0x1F", "0b11", "1_000", "+1", "-0",
		"1e3", "1.0", ".5", "1.5e-3", "1e+06",
		"12:30", "2026-01-31", "2026-01-31T12:00:00Z", "1.2.3", "9223372036854775807", "é",
		"!!str 1", "!!float 1", "!!binary YQ==", "a b", `"a\nb"`, "<<", "=",
	}
	// Each S is replaced by a random scalar.
	shapes := []string{
		"k: S\nl: [S, {m: S}]", "S: v", "k: S\nk: S", "k: [S, .inf]",
		"a: &a {x: S, y: 1}\nb: {y: S, <<: *a, x: S}", "a: &a {x: S}\nb: &b {x: S}\nc: {<<: [*a, *b]}",
	}
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		randomScalar := func(string) string { return scalars[random.IntN(len(scalars))] }
		text := regexp.MustCompile("S").ReplaceAllStringFunc(shapes[random.IntN(len(shapes))], randomScalar)
		want, wantErr := yaml.YAMLToJSON([]byte(text))
		value, _, err := Read(text)
		got, _ := json.Marshal(value)
		if (err == nil) != (wantErr == nil) || err == nil && string(got) != string(want) {
			t.Errorf("%q: got %s (%v), want %s (%v)", text, got, err, want, wantErr)
		}
	}
}
