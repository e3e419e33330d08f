// Package spelling finds the word that was probably meant.
package spelling

import (
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unicode"
)

// Nearest returns the known word that differs in case or by a letter or two, or "" if there is none. Ties go to the
// first word in alphabetical order. The result is only a guess: see [Suggest].
func Nearest(word string, known iter.Seq[string]) string {
	return nearestWithin(word, known, tolerance(len(fold(word))))
}

func nearestWithin(word string, known iter.Seq[string], limit int) string {
	folded, letters, best := fold(word), lettersOf(word), ""
	for candidate := range known {
		// One edit removes at most one letter from a word's set of letters, and adds at most one.
		if candidate == word || bits.OnesCount32(letters^lettersOf(candidate)) > 2*limit {
			continue
		}
		other := fold(candidate)
		if len(other) > len(folded)+limit || len(other) < len(folded)-limit {
			continue
		}
		d := distance(folded, other)
		if d < limit || d == limit && (best == "" || candidate < best) {
			best, limit = candidate, d
		}
	}
	return best
}

// lettersOf returns the set of the letters a to z in a word, in either case, with one bit for each letter.
func lettersOf(word string) (letters uint32) {
	for _, r := range word {
		if r = unicode.ToLower(r); 'a' <= r && r <= 'z' {
			letters |= 1 << (r - 'a')
		}
	}
	return letters
}

// IsSimilar reports whether two words differ, but only as little as [Nearest] allows.
func IsSimilar(word, meant string) bool {
	return Nearest(word, slices.Values([]string{meant})) != ""
}

const maxEdits = 2

// tolerance returns how many edits a word of the given length may be from the intended one.
func tolerance(length int) int {
	switch {
	case length < 3:
		return 0
	case length < 8:
		return 1
	}
	return maxEdits
}

// fold returns a word in lower case and without underscores, so that image_pull_policy equals imagePullPolicy.
func fold(word string) []rune {
	return []rune(strings.ToLower(strings.ReplaceAll(word, "_", "")))
}

// distance returns the edit distance between two words. An edit inserts, deletes or replaces a letter, or swaps two
// adjacent ones.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// An Index gives the same results as [Nearest] without comparing a word with every known word. Two words that are n
// edits apart become equal when up to n letters are deleted from each, so the index stores each word under every
// string that such deletions leave (its remainders). An Index is not safe for concurrent use.
type Index struct {
	words []string
	// byRemainder[n] maps what is left after deleting up to n letters to the original words.
	byRemainder [maxEdits + 1]map[string][]string
}

const (
	// Up to fewWords words, comparing them all is faster than indexing them.
	fewWords = 32
	// Only the first indexedLetters letters of a word are indexed, which limits the remainders of a long word. That
	// is enough, because similar words have similar prefixes.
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
