package fieldpath

import (
	"math/rand/v2"
	"reflect"
	"testing"
)

func randomDocument(dice *rand.Rand, depth int) any {
	switch dice.IntN(min(depth+1, 3)) {
	case 1:
		return []any{randomDocument(dice, depth-1), randomDocument(dice, depth-1)}[:dice.IntN(3)]
	case 2:
		fields := map[string]any{}
		for _, key := range []string{"a", "b"}[:dice.IntN(3)] {
			fields[key] = randomDocument(dice, depth-1)
		}
		return fields
	}
	return []any{nil, true, int64(0), int64(1), 0.5, "", "1", "a"}[dice.IntN(8)]
}

func TestHashesAreEqualJustForEqualDocuments(t *testing.T) {
	dice, seen := rand.New(rand.NewPCG(1, 0)), map[uint64]any{}
	for range 20_000 {
		document := randomDocument(dice, 4)
		hash := Hash(document)
		if Hash(Clone(document)) != hash {
			t.Fatalf("%#v and its clone have two hashes", document)
		}
		if other, taken := seen[hash]; taken && !reflect.DeepEqual(other, document) {
			t.Fatalf("%#v and %#v have one hash", document, other)
		}
		seen[hash] = document
	}
}
