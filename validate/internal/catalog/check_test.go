package catalog

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

var junk = []any{
	nil, true, int64(1), int64(1 << 40), 0.5, "word", "1Gi", "AA==", "2026-01-31T12:00:00Z",
	[]any{}, []any{"word"}, map[string]any{}, map[string]any{"odd": "word"},
}

// randomValue follows a schema down a few of its fields, and ends in junk.
func randomValue(dice *rand.Rand, s *Schema) any {
	switch {
	case dice.IntN(12) == 0:
	case s.Items != nil:
		return []any{randomValue(dice, s.Items)}
	case s.Entries != nil:
		return map[string]any{"key": randomValue(dice, s.Entries)}
	case len(s.Properties) > 0:
		names := slices.Sorted(maps.Keys(s.Properties))
		name := names[dice.IntN(len(names))]
		return map[string]any{name: randomValue(dice, s.Properties[name])}
	}
	return junk[dice.IntN(len(junk))]
}

func TestShortCutAgreesWithTheLibrary(t *testing.T) {
	dice, verdicts := rand.New(rand.NewPCG(1, 0)), map[bool]int{}
	for _, api := range Served(Newest) {
		schema := api.Schema(Newest)
		for i := 0; i < 500 && schema != nil; i++ {
			value := randomValue(dice, schema)
			err := schema.compiled.Validate(value)
			if schema.fits(value) != (err == nil) {
				t.Errorf("%s %v: the library says %v", api, value, err)
			}
			verdicts[err == nil]++
		}
	}
	if verdicts[true] < 1000 || verdicts[false] < 1000 {
		t.Errorf("the values are too one-sided: %v", verdicts)
	}
}
