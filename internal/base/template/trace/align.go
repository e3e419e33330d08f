package trace

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/yamldoc"
)

// A Match is the position in a source text that a byte of output came from.
type Match struct {
	Offset int
	// Score is 0 if there is no match, and higher the more certain the match is.
	Score int
}

const (
	scoreSameKey  = 1_000
	scoreSameLine = 2_000
	scoreSameText = 3_000
)

// Align finds the byte of source that b came from. On its way to the output, source may have been indented, trimmed or
// wrapped in other text, or passed through tpl, or through fromYaml and toYaml.
func (b OutputByte) Align(source string) Match {
	recorder := b.Frame.recorder
	if match := alignText(recorder.squeeze(b.Text), b.Offset, recorder.squeeze(source)); match.Score > 0 {
		return match
	}
	return alignLine(b.Text, b.Offset, source)
}

// alignText finds a match if, ignoring white space, one of the two texts contains the other.
func alignText(all squeezed, offset int, part squeezed) Match {
	at, _ := slices.BinarySearch(all.offsets, int32(offset))
	if part.text == "" || at == len(all.text) {
		return Match{}
	}
	from := max(at-len(part.text)+1, 0)
	if found := strings.Index(all.text[from:min(at+len(part.text), len(all.text))], part.text); found >= 0 {
		return Match{int(part.offsets[at-from-found]), scoreSameText}
	}
	if found := strings.Index(part.text, all.text); found >= 0 {
		return Match{int(part.offsets[found+at]), scoreSameText - 1}
	}
	return Match{}
}

// squeezed is a text with its white space removed. offsets holds the original offset of each remaining byte.
type squeezed struct {
	text    string
	offsets []int32
}

func (r *Recorder) squeeze(text string) squeezed {
	return r.squeezed.Get(text, func() squeezed {
		var kept []byte
		var offsets []int32
		for i, b := range []byte(text) {
			if b != ' ' && b != '\n' && b != '\t' && b != '\r' {
				kept = append(kept, b)
				offsets = append(offsets, int32(i))
			}
		}
		return squeezed{string(kept), offsets}
	})
}

// alignLine finds the YAML line in source with the same key and value as the line at offset, or with the same key and a
// template as its value. If several lines match, it prefers the one whose parent keys match best.
func alignLine(text string, offset int, source string) (best Match) {
	lines := yamldoc.ContentLines(text)
	at := lines.At(offset)
	if at < 0 {
		return best
	}
	key, value := lines[at].Pair()
	if !strings.Contains(source, key) {
		return best
	}
	sourceLines := yamldoc.ContentLines(source)
	for i, line := range sourceLines {
		sourceKey, sourceValue := line.Pair()
		match := Match{Offset: line.Start + line.KeyColumn}
		switch {
		case sourceKey != key:
			continue
		case sourceValue == value || sameScalar(sourceValue, value):
			match.Score = scoreSameLine
		case strings.Contains(sourceValue, "{{"):
			match.Score = scoreSameKey
		default:
			continue
		}
		match.Score += commonParents(lines, at, sourceLines, i)
		if match.Score <= best.Score {
			continue
		}
		if offset > lines[at].Start+lines[at].KeyColumn+len(key) && sourceValue != "" {
			match.Offset = line.Start + strings.LastIndex(line.Text, sourceValue)
		}
		best = match
	}
	return best
}

// sameScalar reports whether two YAML scalars have the same value. toYaml prints on as true, and 0x10 as 16.
func sameScalar(a, b string) bool {
	read := func(text string) string {
		value, _, err := yamldoc.Read(text)
		if err != nil {
			return text
		}
		return fmt.Sprint(value)
	}
	return read(a) == read(b)
}

func commonParents(a yamldoc.Lines, i int, b yamldoc.Lines, j int) (count int) {
	for i, j = a.Parent(i), b.Parent(j); i >= 0 && j >= 0; i, j = a.Parent(i), b.Parent(j) {
		key, _ := a[i].Pair()
		if other, _ := b[j].Pair(); key == other {
			count++
		}
	}
	return count
}
