package spelling

import (
	"iter"
	"slices"
)

// An Index answers as [Nearest] does, without comparing a word with every known one. Two
// words that are n edits apart become equal once up to n letters are taken out of each, so
// it files each word under all such remainders. It is not safe for concurrent use.
type Index struct {
	words []string
	// byRemainder holds, for each number of edits, the words that leave a remainder.
	byRemainder [mostEdits + 1]map[string][]string
}

const (
	// fewWords are sooner compared than filed.
	fewWords = 32
	// filedLetters bounds the remainders of a long word. Words that are near have near beginnings.
	filedLetters = 32
)

// NewIndex files the words on first use.
func NewIndex(known iter.Seq[string]) *Index {
	return &Index{words: slices.Compact(slices.Sorted(known))}
}

// Nearest returns the known word that is probably meant, or "".
func (x *Index) Nearest(word string) string {
	if len(x.words) <= fewWords {
		return Nearest(word, slices.Values(x.words))
	}
	folded := fold(word)
	for edits := range tolerance(len(folded)) + 1 {
		if meant := nearestWithin(word, slices.Values(x.candidates(folded, edits)), edits); meant != "" {
			return meant
		}
	}
	return ""
}

// IsTypo reports whether a word is a typo of the meant one, and of no other known word.
func (x *Index) IsTypo(word, meant string) bool {
	suggested, certain := Suggest(word, slices.Values(x.candidates(fold(word), 1)))
	return certain && suggested == meant
}

// candidates include all the words that are within so many edits.
func (x *Index) candidates(word []rune, edits int) (found []string) {
	for remainder := range remainders(word, edits) {
		found = append(found, x.filed(edits)[remainder]...)
	}
	return found
}

func (x *Index) filed(edits int) map[string][]string {
	if x.byRemainder[edits] == nil {
		filed := map[string][]string{}
		for _, word := range x.words {
			for remainder := range remainders(fold(word), edits) {
				filed[remainder] = append(filed[remainder], word)
			}
		}
		x.byRemainder[edits] = filed
	}
	return x.byRemainder[edits]
}

// remainders returns what is left of a word's beginning without up to so many letters.
func remainders(word []rune, letters int) map[string]bool {
	found := map[string]bool{}
	var remove func(rest []rune, from, letters int)
	remove = func(rest []rune, from, letters int) {
		found[string(rest)] = true
		for i := from; letters > 0 && i < len(rest); i++ {
			remove(slices.Concat(rest[:i], rest[i+1:]), i, letters-1)
		}
	}
	remove(word[:min(len(word), filedLetters)], 0, letters)
	return found
}
