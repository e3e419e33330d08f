package spelling

import (
	"iter"
	"slices"
)

// An Index gives the same results as [Nearest] without comparing a word with every known word. Two words that are n
// edits apart become equal when up to n letters are deleted from each, so the index stores each word under all such
// remainders. It is not safe for concurrent use.
type Index struct {
	words []string
	// byRemainder[n] maps what is left after deleting up to n letters to the original words.
	byRemainder [maxEdits + 1]map[string][]string
}

const (
	// Up to fewWords words, comparing them all is faster than indexing them.
	fewWords = 32
	// indexedLetters limits the remainders of a long word. Similar words have similar prefixes.
	indexedLetters = 32
)

// NewIndex returns an index of the known words. It is built on first use.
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

// candidates returns a superset of the known words that are within the given number of edits.
func (x *Index) candidates(word []rune, edits int) (found []string) {
	for remainder := range remainders(word, edits) {
		found = append(found, x.indexed(edits)[remainder]...)
	}
	return found
}

func (x *Index) indexed(edits int) map[string][]string {
	if x.byRemainder[edits] == nil {
		index := map[string][]string{}
		for _, word := range x.words {
			for remainder := range remainders(fold(word), edits) {
				index[remainder] = append(index[remainder], word)
			}
		}
		x.byRemainder[edits] = index
	}
	return x.byRemainder[edits]
}

// remainders returns every result of deleting up to the given number of letters from a word's prefix.
func remainders(word []rune, letters int) map[string]bool {
	found := map[string]bool{}
	var remove func(rest []rune, from, letters int)
	remove = func(rest []rune, from, letters int) {
		found[string(rest)] = true
		for i := from; letters > 0 && i < len(rest); i++ {
			remove(slices.Concat(rest[:i], rest[i+1:]), i, letters-1)
		}
	}
	remove(word[:min(len(word), indexedLetters)], 0, letters)
	return found
}
