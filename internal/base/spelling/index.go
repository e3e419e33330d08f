package spelling

import (
	"iter"
	"slices"
)

// An Index answers as [Nearest] does, without comparing a word with every known one. Two
// words that are n slips apart become equal once up to n letters are taken out of each, so
// it files each word under all such remainders. It is not safe for concurrent use.
type Index struct {
	words []string
	// byRemainder holds, for each number of slips, the words that leave a remainder.
	byRemainder [mostSlips + 1]map[string][]string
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
	for slips := range tolerance(len(folded)) + 1 {
		if meant := nearestWithin(word, slices.Values(x.candidates(folded, slips)), slips); meant != "" {
			return meant
		}
	}
	return ""
}

// PlainSlips returns, in order, the known words for which a word is a plain slip.
func (x *Index) PlainSlips(word string) []string {
	found := slices.DeleteFunc(x.candidates(fold(word), 1), func(known string) bool { return !isPlainSlip(word, known) })
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// candidates include all the words that are within so many slips.
func (x *Index) candidates(word []rune, slips int) (found []string) {
	for remainder := range remainders(word, slips) {
		found = append(found, x.filed(slips)[remainder]...)
	}
	return found
}

func (x *Index) filed(slips int) map[string][]string {
	if x.byRemainder[slips] == nil {
		filed := map[string][]string{}
		for _, word := range x.words {
			for remainder := range remainders(fold(word), slips) {
				filed[remainder] = append(filed[remainder], word)
			}
		}
		x.byRemainder[slips] = filed
	}
	return x.byRemainder[slips]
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
