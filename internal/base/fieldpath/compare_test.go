package fieldpath

import (
	"fmt"
	"testing"
)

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
