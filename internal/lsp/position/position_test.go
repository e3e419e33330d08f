package position

import (
	"math/rand/v2"
	"testing"

	protocol "github.com/tliron/glsp/protocol_3_16"
)

// Texts are built piece by piece, so the position of each boundary is known beforehand.
func TestPositionsOfRandomTexts(t *testing.T) {
	characters := []struct {
		text  string
		units protocol.UInteger
	}{{"a", 1}, {"\t", 1}, {"é", 1}, {"語", 1}, {"🙂", 2}, {"\u2028", 1}, {"\xff", 1}}
	for seed := range uint64(500) {
		dice := rand.New(rand.NewPCG(seed, 0))
		text, at, known := "", protocol.Position{}, map[int]protocol.Position{0: {}}
		for range dice.IntN(40) {
			if dice.IntN(4) > 0 {
				c := characters[dice.IntN(len(characters))]
				text, at.Character = text+c.text, at.Character+c.units
			} else if end := []string{"\n", "\r\n", "\r"}[dice.IntN(3)]; end != "\n" || text == "" ||
				text[len(text)-1] != '\r' {
				text, at = text+end, protocol.Position{Line: at.Line + 1}
			}
			known[len(text)] = at
		}
		x := NewIndex(text)
		for offset, want := range known {
			if got, back := x.Position(offset), x.Offset(want); got != want || back != offset {
				t.Fatalf("seed %d, %q: offset %d is %v, want %v, which is offset %d", seed, text, offset, got, want,
					back)
			}
		}
	}
}

func TestPositionsOutsideTheText(t *testing.T) {
	x := NewIndex("a🙂\r\nb")
	for p, want := range map[protocol.Position]int{{Character: 2}: 1, {Character: 99}: 5, {Line: 1, Character: 9}: 8,
		{Line: 7}: 8} {
		if got := x.Offset(p); got != want {
			t.Errorf("%v is at %d, want %d", p, got, want)
		}
	}
	backwards := protocol.Range{Start: protocol.Position{Character: 2}, End: protocol.Position{Character: 1}}
	if got := Apply("abc", protocol.TextEdit{Range: backwards, NewText: "-"}); got != "ab-c" {
		t.Errorf("a range that ends before it starts gives %q", got)
	}
}
