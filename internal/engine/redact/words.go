package redact

import (
	"strings"
	"unicode/utf8"
)

// wordsOf returns the runs of letters and digits in a text.
func wordsOf(text string) (words []span) {
	for offset, r := range text {
		if !isWordRune(r) {
			continue
		}
		if len(words) == 0 || words[len(words)-1].End < offset {
			words = append(words, span{Start: offset})
		}
		words[len(words)-1].End = offset + utf8.RuneLen(r)
	}
	return words
}

// A wordSet holds words without regard to their case.
type wordSet map[string]bool

func (s wordSet) add(text string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) }) {
		s[strings.ToLower(word)] = true
	}
}

func (s wordSet) has(word string) bool { return s[strings.ToLower(word)] }

// isBoundary reports whether the text between two words ends a key or a value.
func isBoundary(between string) bool {
	return strings.ContainsAny(between, "\n\"'") || strings.Contains(between, ": ")
}

// findWords returns the words of a text that pass a test. Neighbouring words within one value become one range.
func findWords(text string, passes func(word string) bool) (found []span) {
	previousPassed := false
	for _, word := range wordsOf(text) {
		switch last := len(found) - 1; {
		case !passes(text[word.Start:word.End]):
			previousPassed = false
			continue
		case previousPassed && !isBoundary(text[found[last].End:word.Start]):
			found[last].End = word.End
		default:
			found = append(found, word)
		}
		previousPassed = true
	}
	return found
}

// A fragmentMatcher finds the parts of passwords that are left by trunc, substr, replace, title
// and the like. It holds each run of distinctiveLength letters and digits, in lower case.
type fragmentMatcher map[string]bool

// maxPasswordLength keeps certificates and whole files out of a fragmentMatcher.
const maxPasswordLength = 256

// set adds or removes the fragments of a text.
func (m fragmentMatcher) set(text string, isSecret bool) {
	letters, _ := lettersOf(text)
	for end := distinctiveLength; end <= len(letters); end++ {
		m[letters[end-distinctiveLength:end]] = isSecret
	}
}

func (m fragmentMatcher) find(text string) (matches []span) {
	if len(m) == 0 {
		return nil
	}
	letters, offsets := lettersOf(text)
	for end := distinctiveLength; end <= len(letters); end++ {
		if start := end - distinctiveLength; m[letters[start:end]] {
			match := span{Start: offsets[start], End: offsets[end-1] + 1}
			if isBoundary(text[match.Start:match.End]) {
				continue
			}
			if last := len(matches) - 1; last >= 0 && match.Start < matches[last].End {
				matches[last].End = match.End
			} else {
				matches = append(matches, match)
			}
		}
	}
	return matches
}

// lettersOf returns the ASCII letters and digits of a text in lower case, and the offset of each.
func lettersOf(text string) (letters string, offsets []int) {
	var kept strings.Builder
	for offset, r := range text {
		if r < utf8.RuneSelf && isWordRune(r) {
			kept.WriteRune(r)
			offsets = append(offsets, offset)
		}
	}
	return strings.ToLower(kept.String()), offsets
}
