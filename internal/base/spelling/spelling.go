// Package spelling finds the word that was probably meant.
package spelling

import (
	"iter"
	"slices"
	"strings"
)

// Nearest returns the known word that differs in case or by a letter or two, or "" if there is none. Ties go to the
// first word in alphabetical order. The result is only a guess: see [Suggest].
func Nearest(word string, known iter.Seq[string]) string {
	return nearestWithin(word, known, tolerance(len(fold(word))))
}

func nearestWithin(word string, known iter.Seq[string], limit int) string {
	folded, best := fold(word), ""
	for candidate := range known {
		other := fold(candidate)
		if candidate == word || len(other) > len(folded)+limit || len(other) < len(folded)-limit {
			continue
		}
		d := distance(folded, other)
		if d < limit || d == limit && (best == "" || candidate < best) {
			best, limit = candidate, d
		}
	}
	return best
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

// fold makes image_pull_policy and imagePullPolicy the same word.
func fold(word string) []rune {
	return []rune(strings.ToLower(strings.ReplaceAll(word, "_", "")))
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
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
