package fieldpath

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
)

func randomDocument(random *rand.Rand, depth int) any {
	switch random.IntN(min(depth+1, 3)) {
	case 1:
		return []any{randomDocument(random, depth-1), randomDocument(random, depth-1)}[:random.IntN(3)]
	case 2:
		fields := map[string]any{}
		for _, key := range []string{"a", "b"}[:random.IntN(3)] {
			fields[key] = randomDocument(random, depth-1)
		}
		return fields
	}
	return []any{nil, true, int64(0), int64(1), 0.5, "", "1", "a"}[random.IntN(8)]
}

func TestHashesAreEqualOnlyForEqualDocuments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	seen := map[uint64]any{}
	for range 20_000 {
		document := randomDocument(random, 4)
		hash := Hash(document)
		if Hash(Clone(document)) != hash {
			t.Fatalf("%#v and its clone have different hashes", document)
		}
		if other, taken := seen[hash]; taken && !reflect.DeepEqual(other, document) {
			t.Fatalf("%#v and %#v have the same hash", document, other)
		}
		seen[hash] = document
	}
}

func TestMergeAndDiff(t *testing.T) {
	type object = map[string]any
	base := object{"a": object{"kept": 1, "changed": 2}, "list": []any{1, 2}}
	merged := Merge(base, object{"a": object{"changed": 3, "added": 4}, "list": []any{1}})
	const want = "[{a.changed 2 3} {a.added <nil> 4} {list[1] 2 <nil>}]"
	if got := fmt.Sprint(Diff(base, merged, nil)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	isList := func(before, _ any) bool { return As[[]any](before) != nil }
	if got := Diff(base, merged, isList); len(got) != 3 || got[2].Path.String() != "list" {
		t.Errorf("the list is not reported whole: %v", got)
	}
}
