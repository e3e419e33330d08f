package renderer

import (
	"fmt"
	"strings"
	"testing"

	"helm-validate/internal/base/textfile"
)

func TestRedoLeavesOutTheItemsThatAnEditCannotAffect(t *testing.T) {
	for name, c := range map[string]struct{ items, want string }{
		"block style":           {"\n- kind: A\n- kind: Old\n- kind: B\n- kind: C\n", "[New]"},
		"flow style":            {" [{kind: A}, {kind: Old}, {kind: B}, {kind: C}]", "[New]"},
		"the last item":         {"\n- kind: A\n- kind: Old\n", "[New]"},
		"an item with anchors":  {"\n- kind: &a Old\n- kind: *a\n- kind: B\n", "[New New B]"},
		"an item with an alias": {"\n- kind: &a A\n- kind: Old\n  b: *a\n- kind: B\n", "[A New B]"},
	} {
		file := textfile.New("list.yaml", "kind: List\nitems:"+c.items)
		at := strings.Index(file.Text, "Old")
		change := Change{Edit: &textfile.Edit{Place: file.Range(at, at+len("Old")), NewText: "New"}, ItemOnly: true}
		var kinds []string
		for _, d := range ReadManifests(file) {
			if d.Head().Kind != "Old" {
				continue
			}
			redone, err := d.Redo(change)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			for _, item := range redone {
				kinds = append(kinds, item.Head().Kind)
			}
			break
		}
		if got := fmt.Sprint(kinds); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
