package plan

import (
	"testing"

	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/chartindex"
)

func TestMoveKey(t *testing.T) {
	for _, c := range []struct{ text, from, to, want string }{
		{"a: 1 # why\nb: 2\n", "a", "c", "c: 1 # why\nb: 2\n"},
		{"a: 1", "a", "x.y.z", "x:\n  y:\n    z: 1\n"},
		{"a: 1\r\nb:\r\n  c: 2\r\n", "a", "b.a", "b:\r\n  c: 2\r\n  a: 1\r\n"},
		{"a: 1\nb:\n  c: 2", "a", "b.a", "b:\n  c: 2\n  a: 1\n"},
		{"a:\n  b: 1\n  c: 2\nd: 3\n", "a.b", "b", "a:\n  c: 2\nd: 3\nb: 1\n"},
		{"a:\n  b:\n    c: |\n      one\n\n      two\nd: 3\n", "a.b.c", "e", "e: |\n  one\n\n  two\nd: 3\n"},
		{"a:\n  b:\n    c: 1\n  d: 2\n", "a.b.c", "a.c", "a:\n  c: 1\n  d: 2\n"},
	} {
		values, _, _ := yamldoc.Read(c.text)
		if got := moveKey(c.text, values, chartindex.Dotted(c.from), chartindex.Dotted(c.to)); got != c.want {
			t.Errorf("moving %s to %s in %q gives %q, want %q", c.from, c.to, c.text, got, c.want)
		}
	}
}
