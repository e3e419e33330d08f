package trace

import (
	"fmt"
	"strings"

	"helm-validate/internal/yamldoc"
)

// A Match is the byte of a source that became a byte of some output.
type Match struct {
	Offset int
	// Score is 0 for no match, and higher for a more certain one.
	Score int
}

const (
	scoreSameKey  = 1_000
	scoreSameLine = 2_000
	scoreSameText = 3_000
)

// Align finds a byte of a text in the source that the text was made from. The source may
// have been indented, trimmed or wrapped, or have gone through fromYaml and toYaml, or tpl.
func Align(text string, offset int, source string) Match {
	if match := alignText(text, offset, source); match.Score > 0 {
		return match
	}
	return alignLine(text, offset, source)
}

// alignText matches if either holds the whole of the other, white space aside.
func alignText(text string, offset int, source string) Match {
	all, part, at := squeeze(text), squeeze(source), len(squeeze(text[:offset]))
	if part == "" || at == len(all) {
		return Match{}
	}
	from := max(at-len(part)+1, 0)
	if found := strings.Index(all[from:min(at+len(part), len(all))], part); found >= 0 {
		return Match{unsqueeze(source, at-from-found), scoreSameText}
	}
	if found := strings.Index(part, all); found >= 0 {
		return Match{unsqueeze(source, found+at), scoreSameText - 1}
	}
	return Match{}
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func squeeze(text string) string {
	squeezed := make([]byte, 0, len(text))
	for i := range len(text) {
		if !isSpace(text[i]) {
			squeezed = append(squeezed, text[i])
		}
	}
	return string(squeezed)
}

func unsqueeze(text string, squeezed int) int {
	for i := range len(text) {
		if !isSpace(text[i]) {
			if squeezed--; squeezed < 0 {
				return i
			}
		}
	}
	return len(text)
}

// alignLine matches the line with the same key and value, under the most similar parents.
func alignLine(text string, offset int, source string) (best Match) {
	lines := yamldoc.Outline(text)
	at := lines.At(offset)
	if at < 0 {
		return best
	}
	key, value := lines[at].Pair()
	if !strings.Contains(source, key) {
		return best
	}
	sourceLines := yamldoc.Outline(source)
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
		if match.Score += commonParents(lines, at, sourceLines, i); match.Score <= best.Score {
			continue
		}
		if offset > lines[at].Start+lines[at].KeyColumn+len(key) && sourceValue != "" {
			match.Offset = line.Start + strings.LastIndex(line.Text, sourceValue)
		}
		best = match
	}
	return best
}

// sameScalar knows that toYaml writes on as true, and 0x10 as 16.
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
