package plan

import (
	"math/rand/v2"
	"reflect"
	"testing"
)

// TestCompareFindsEveryDifference checks on random lists that fields are reported exactly if the lists differ, and
// that each field's paths lead to its two values.
func TestCompareFindsEveryDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	newObject := func() map[string]any {
		items := []any{}
		for range random.IntN(4) {
			name := string(rune('a' + random.IntN(4)))
			items = append(items, map[string]any{"name": name, "value": random.IntN(2)})
		}
		return map[string]any{"items": items}
	}
	for range 5000 {
		before, after := newObject(), newObject()
		fields := compare(before, after)
		if (len(fields) == 0) != reflect.DeepEqual(before, after) {
			t.Fatalf("%v -> %v gives %v", before, after, fields)
		}
		for _, f := range fields {
			if f.Before != nil && !reflect.DeepEqual(f.earlierPath.At(before), f.Before) ||
				f.After != nil && !reflect.DeepEqual(f.Path.At(after), f.After) {
				t.Fatalf("%v -> %v gives %+v", before, after, f)
			}
		}
	}
}
