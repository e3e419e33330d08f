package placed

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"helm-validate/internal/base/yamldoc"
)

// pieces are strings that a YAML parser could mistake for syntax or for another type.
var pieces = []string{
	"", " ", "\n", "\t", "\r", "a", "yes", "No", "on", "y", "~", "null", "1", "010", "0x1F", "1_000", "1e3", "1:30",
	".5", ".inf", "2001-02-03",
	"<<", "=", ": ", " #", "- ", "---", "'", `"`, `\`, "{", "[", "*", "&", "!", "|", ">", "%", "@", "ü", "\u00a0",
	"\u2028", "\u0085", "\ufeff", "\x00",
}

func randomText(r *rand.Rand) (text string) {
	for range 1 + r.IntN(3) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func randomData(r *rand.Rand, depth int) any {
	switch choice := r.IntN(8); {
	case choice == 0 && depth > 0:
		list := []any{}
		for range r.IntN(3) {
			list = append(list, randomData(r, depth-1))
		}
		return list
	case choice == 1 && depth > 0:
		return map[string]any{randomText(r): randomData(r, depth-1), randomText(r): randomData(r, depth-1)}
	case choice == 2:
		return []any{nil, true, int64(-7), int64(1) << 53, 0.25, 1e-9, 1e21}[r.IntN(7)]
	}
	return randomText(r)
}

func TestPrintingKeepsTheData(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		data := map[string]any{randomText(r): randomData(r, 3)}
		text := New(data, "", nil).YAML().Text
		if read, _, err := yamldoc.Read(text); !reflect.DeepEqual(read, any(data)) {
			t.Errorf("%#v is printed as %q, which is %#v: %v", data, text, read, err)
		}
	}
}
