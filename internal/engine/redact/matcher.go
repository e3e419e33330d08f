package redact

import (
	"encoding/base64"
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"helm-validate/renderer"
)

// Mask is printed in place of a secret.
const Mask = "***"

const (
	// minLength is the length of the shortest text that is searched for. A shorter one, such as "1" or "yes", would be
	// found everywhere, so it is hidden only where it is known to come from a secret.
	minLength = 4
	// distinctiveLength is the length from which a text is hidden even inside a longer word.
	distinctiveLength = 8
)

type span = renderer.Span

// A matcher finds any of many texts, in a time that does not grow with their number.
type matcher struct {
	// originals maps each spelling of a text, such as its upper-case or escaped form, to the text itself.
	originals map[string]string
	// lengths maps the first prefixLength bytes of the spellings to the lengths of those spellings.
	lengths      map[string][]int
	prefixLength int
	// skip, if set, reports whether a spelling is to be ignored.
	skip func(spelling string) bool
}

func newMatcher(texts []string) matcher {
	m := matcher{originals: map[string]string{}, lengths: map[string][]int{}, prefixLength: minLength}
	for _, text := range texts {
		if !canBeSecret(text) {
			continue
		}
		for _, spelling := range spellings(text) {
			if _, known := m.originals[spelling]; !known || spelling == text {
				m.originals[spelling] = text
				m.prefixLength = min(m.prefixLength, len(spelling))
			}
		}
	}
	for spelling := range m.originals {
		if prefix := spelling[:m.prefixLength]; !slices.Contains(m.lengths[prefix], len(spelling)) {
			m.lengths[prefix] = append(m.lengths[prefix], len(spelling))
		}
	}
	return m
}

// except returns a matcher that ignores the spellings for which skip returns true.
func (m matcher) except(skip func(spelling string) bool) matcher {
	m.skip = skip
	return m
}

// canBeSecret reports whether a text is more than white space or a boolean.
func canBeSecret(text string) bool {
	return strings.TrimSpace(text) != "" && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false")
}

// searchable returns the texts that are long enough to search for.
func searchable(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return len(text) < minLength })
}

// spellings returns a text in upper and lower case, and as it is escaped by Go, JSON, YAML and a shell.
func spellings(text string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	marshalled, _ := json.Marshal(text) // a string always can be
	asJSON := inner(string(marshalled))
	return []string{
		text, strings.ToLower(text), strings.ToUpper(text), inner(strconv.Quote(text)), asJSON,
		strings.ReplaceAll(text, "'", "''"), strings.ReplaceAll(asJSON, "'", `'\''`),
	}
}

// find returns the matches in a text. They may overlap.
func (m matcher) find(text string) (matches []span) {
	for start := 0; len(m.originals) > 0 && start+m.prefixLength <= len(text); start++ {
		for _, length := range m.lengths[text[start:start+m.prefixLength]] {
			match := span{Start: start, End: start + length}
			if match.End > len(text) || m.originals[text[start:match.End]] == "" {
				continue
			}
			if isRealMatch(text, match) && (m.skip == nil || !m.skip(text[start:match.End])) {
				matches = append(matches, match)
			}
		}
	}
	return matches
}

// isRealMatch reports whether a match should be hidden. A short match is not hidden if it is inside a word, or is a
// list index or the name of a flag.
func isRealMatch(text string, match span) bool {
	if match.End-match.Start >= distinctiveLength {
		return true
	}
	before, _ := utf8.DecodeLastRuneInString(text[:match.Start])
	after, _ := utf8.DecodeRuneInString(text[match.End:])
	isIndex := before == '[' && isNumber(text[match.Start:match.End])
	return !isWordRune(before) && !isWordRune(after) && !isIndex && !strings.HasSuffix(text[:match.Start], "--")
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// offsetsOf yields each offset at which part occurs in text. The occurrences may overlap.
func offsetsOf(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; from <= len(text); from++ {
			at := strings.Index(text[from:], part)
			if at < 0 || !yield(from+at) {
				return
			}
			from += at
		}
	}
}

// hasWord reports whether text contains word, other than as a short part of a longer word.
func hasWord(text, word string) bool {
	for at := range offsetsOf(text, word) {
		if isRealMatch(text, span{Start: at, End: at + len(word)}) {
			return true
		}
	}
	return false
}

// matchesOf returns the range of one group in each match of a pattern. Group 0 is the whole match.
func matchesOf(pattern *regexp.Regexp, text string, group int) []span {
	return each(pattern.FindAllStringSubmatchIndex(text, -1), func(bounds []int) span {
		return span{Start: bounds[2*group], End: bounds[2*group+1]}
	})
}

var base64Text = regexp.MustCompile(`[A-Za-z0-9+/]{6,}={0,2}`)

// findEncodedToo returns the matches in a text, and each piece of base64 that has a match when it is decoded.
func (m matcher) findEncodedToo(text string) []span {
	if len(m.originals) == 0 {
		return nil
	}
	matches := m.find(text)
	for _, at := range matchesOf(base64Text, text, 0) {
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text[at.Start:at.End], "="))
		if err == nil && utf8.Valid(decoded) && m.occursIn(string(decoded)) {
			matches = append(matches, at)
		}
	}
	return matches
}

func (m matcher) occursIn(text string) bool { return len(m.findEncodedToo(text)) > 0 }

// mask replaces parts of a text with Mask. The parts may overlap and be in any order.
func mask(text string, parts ...[]span) string {
	sorted := slices.Concat(parts...)
	slices.SortFunc(sorted, func(a, b span) int { return a.Start - b.Start })
	var masked strings.Builder
	done := 0
	for i, part := range sorted {
		if i == 0 || part.Start > done {
			masked.WriteString(text[done:part.Start] + Mask)
		}
		done = max(done, part.End)
	}
	return masked.String() + text[done:]
}

// within returns the parts that overlap whole, clipped to it and with offsets relative to its start.
func within(parts []span, whole span) (inside []span) {
	for _, part := range parts {
		if start, end := max(part.Start, whole.Start), min(part.End, whole.End); start < end {
			inside = append(inside, span{Start: start - whole.Start, End: end - whole.Start})
		}
	}
	return inside
}

func textsAt(text string, parts []span) []string {
	return each(parts, func(part span) string { return text[part.Start:part.End] })
}

// each returns the result of change for each item.
func each[From, To any](items []From, change func(From) To) (changed []To) {
	for _, item := range items {
		changed = append(changed, change(item))
	}
	return changed
}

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
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !isWordRune(r) }) {
		s[word] = true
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

// set marks the fragments of a text as secret or as not secret.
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
