package spelling

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Suggest returns the known word that was probably meant, or "". certain is set if word is a typo of that known word
// and of no other. Only then may a fix replace word.
func Suggest(word string, known iter.Seq[string]) (meant string, certain bool) {
	var sameLetters, typos []string
	for candidate := range known {
		if !IsTypo(word, candidate) || slices.Contains(typos, candidate) {
			continue
		}
		typos = append(typos, candidate)
		if strings.EqualFold(bare(word), bare(candidate)) {
			sameLetters = append(sameLetters, candidate)
		}
	}
	if len(sameLetters) > 0 {
		typos = sameLetters // a difference in case alone is the likelier mistake
	}
	if len(typos) == 1 {
		return typos[0], true
	}
	return Nearest(word, known), false
}

// shortestReplaceable is the minimum length of a word in which one wrong letter counts as a typo. In a shorter word,
// changing a letter often gives another real word, as with post and port.
const shortestReplaceable = 6

// IsTypo reports whether a word is a typing mistake for meant: it differs in case or separators, or by one letter
// that is added, missing, swapped or wrong. A word with its own meaning is not a typo. That excludes negations such
// as async, other abbreviations such as SMTP for SCTP, and other numbers such as node1 for node12.
func IsTypo(word, meant string) bool {
	if word == meant || max(len(word)-len(meant), len(meant)-len(word)) > len(word) {
		return false
	}
	a, b := []rune(strings.ToLower(bare(word))), []rune(strings.ToLower(bare(meant)))
	if slices.Equal(a, b) {
		return true
	}
	if max(len(a)-len(b), len(b)-len(a)) > 1 || distance(a, b) > 1 || digitsOf(word) != digitsOf(meant) {
		return false
	}
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	if len(a) != len(b) {
		return isLengthTypo(letters(word), letters(meant), at)
	}
	written := letters(word)[at]
	if isWord(written.part) {
		return false
	}
	swapped := at+1 < len(a) && a[at] == b[at+1] && a[at+1] == b[at]
	return swapped || len(written.part) >= shortestReplaceable && !written.startsPart && !written.inAbbreviation
}

// isLengthTypo is IsTypo for two words of which one has an extra letter at the given index.
func isLengthTypo(word, meant []letter, at int) bool {
	longer, shorter := word, meant
	if len(word) < len(meant) {
		longer, shorter = meant, word
	}
	extra := longer[at]
	if len(shorter) == 0 {
		return false
	}
	// other is the part of the shorter word (see [letter]) from which the extra letter is missing.
	other := shorter[min(at, len(shorter)-1)].part
	if !extra.startsPart {
		other = shorter[at-1].part
	}
	doubled := at > 0 && extra.char == longer[at-1].char
	switch {
	case extra.inAbbreviation && !doubled, len(extra.part) == 1:
		return false
	case extra.part == other+"s", extra.part == other+"d":
		return !isWord(extra.part) // resources is the same word as resource, but https is not http
	case len(word) > len(meant):
		return !isWord(extra.part)
	}
	return !isWord(other)
}

// A letter is one character of a name, together with the word of the name (its part) that contains it. The parts of
// imagePullPolicy are image, pull and policy.
type letter struct {
	char           rune
	part           string
	startsPart     bool
	inAbbreviation bool
}

// letters returns one entry for each character of bare(name).
func letters(name string) (all []letter) {
	chars, start := []rune(name), 0
	for end := 1; end <= len(chars); end++ {
		if end < len(chars) && !startsPart(chars, end) {
			continue
		}
		part := bare(string(chars[start:end]))
		isAbbreviation := len(part) < shortestReplaceable && part == strings.ToUpper(part)
		for i, char := range []rune(strings.ToLower(part)) {
			all = append(all, letter{char, strings.ToLower(part), i == 0, isAbbreviation})
		}
		start = end
	}
	return all
}

func startsPart(name []rune, i int) bool {
	if !unicode.IsLetter(name[i-1]) || !unicode.IsLetter(name[i]) {
		return true
	}
	// The P of TLSPort starts a part, but that of clusterIPs does not.
	beforeWord := i+2 < len(name) && unicode.IsLower(name[i+1]) && unicode.IsLower(name[i+2])
	return unicode.IsUpper(name[i]) && (unicode.IsLower(name[i-1]) || beforeWord)
}

var separators = strings.NewReplacer("_", "", "-", "")

// bare removes the separators from a name.
func bare(name string) string { return separators.Replace(name) }

func digitsOf(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r
		}
		return -1
	}, word)
}

// wordList holds words and abbreviations that are common in configuration and are one letter away from another
// word. It omits regular plurals and past tenses, which count as the same word.
//
//go:embed words.txt
var wordList string

var commonWords = sync.OnceValue(func() sets.Set[string] { return sets.New(strings.Fields(wordList)...) })

func isWord(part string) bool { return commonWords().Has(part) }
