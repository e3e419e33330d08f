package catalog

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

var arbitraryValues = []any{
	nil, true, int64(1), int64(1 << 40), 0.5, "word", "1Gi", "AA==", "2026-01-31T12:00:00Z",
	[]any{}, []any{"word"}, map[string]any{}, map[string]any{"odd": "word"},
}

// randomValue follows one random path down a schema, and puts an arbitrary value at its end.
func randomValue(random *rand.Rand, s *Schema) any {
	switch {
	case random.IntN(12) == 0:
	case s.Items != nil:
		return []any{randomValue(random, s.Items)}
	case s.Entries != nil:
		return map[string]any{"key": randomValue(random, s.Entries)}
	case len(s.Properties) > 0:
		names := slices.Sorted(maps.Keys(s.Properties))
		name := names[random.IntN(len(names))]
		return map[string]any{name: randomValue(random, s.Properties[name])}
	}
	return arbitraryValues[random.IntN(len(arbitraryValues))]
}

func TestFitsAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	verdicts := map[bool]int{}
	for _, api := range Served(Newest) {
		schema := api.Schema(Newest)
		for i := 0; i < 500 && schema != nil; i++ {
			value := randomValue(random, schema)
			err := schema.compiled.Validate(value)
			if schema.fits(value) != (err == nil) {
				t.Errorf("%s %v: the library says %v", api, value, err)
			}
			verdicts[err == nil]++
		}
	}
	if verdicts[true] < 1000 || verdicts[false] < 1000 {
		t.Errorf("want at least 1000 valid and 1000 invalid values, got %v", verdicts)
	}
}
