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
)

const (
	mask = "***"
	// shortest keeps "1" and "yes" in messages.
	shortest = 4
	// distinctive texts are hidden even inside a longer word.
	distinctive = 8
)

// A matcher finds any of many texts, in a time that does not grow with their number.
type matcher struct {
	// originals gives, for each spelling, the text that it is a spelling of.
	originals map[string]string
	// lengths holds those of the spellings, longest first, by their first width bytes.
	lengths map[string][]int
	width   int
}

func newMatcher(texts []string) matcher {
	m := matcher{originals: map[string]string{}, lengths: map[string][]int{}, width: shortest}
	for _, text := range texts {
		if !isTelling(text) {
			continue
		}
		for _, spelling := range spellings(text) {
			if _, known := m.originals[spelling]; !known || spelling == text {
				m.originals[spelling], m.width = text, min(m.width, len(spelling))
			}
		}
	}
	for spelling := range m.originals {
		if start := spelling[:m.width]; !slices.Contains(m.lengths[start], len(spelling)) {
			m.lengths[start] = append(m.lengths[start], len(spelling))
		}
	}
	for _, lengths := range m.lengths {
		slices.SortFunc(lengths, func(a, b int) int { return b - a })
	}
	return m
}

func isTelling(text string) bool {
	return strings.TrimSpace(text) != "" && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false")
}

// long leaves out the texts that are too common to tell anything.
func long(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return len(text) < shortest })
}

// spellings are the forms that a text takes in quotes of Go, JSON, YAML and a shell, and in
// another case.
func spellings(text string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	marshalled, _ := json.Marshal(text)
	asJSON := inner(string(marshalled))
	return []string{
		text, strings.ToLower(text), strings.ToUpper(text), inner(strconv.Quote(text)), asJSON,
		strings.ReplaceAll(text, "'", "''"), strings.ReplaceAll(asJSON, "'", `'\''`),
	}
}

// find yields the start and the end of each match. They may overlap.
func (m matcher) find(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; len(m.originals) > 0 && start+m.width <= len(text); start++ {
			for _, length := range m.lengths[text[start:start+m.width]] {
				end := start + length
				if end <= len(text) && m.originals[text[start:end]] != "" && (length >= distinctive || standsAlone(text, start, end)) && !yield(start, end) {
					return
				}
			}
		}
	}
}

// standsAlone is false inside a word, for a list index, and for the name of a flag.
func standsAlone(text string, start, end int) bool {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	isIndex := before == '[' && strings.Trim(text[start:end], "0123456789") == ""
	return !inWord(before) && !inWord(after) && !isIndex && !strings.HasSuffix(text[:start], "--")
}

// occursIn reports whether a text has any match.
func (m matcher) occursIn(text string) bool { return m.hide(text) != text }

var encoded = regexp.MustCompile(`[A-Za-z0-9+/]{6,}={0,2}`)

// hide masks each match, and each piece of base64 that has one inside.
func (m matcher) hide(text string) string {
	if len(m.originals) == 0 {
		return text
	}
	var hidden strings.Builder
	done := 0
	for start, end := range m.find(text) {
		if start >= done {
			hidden.WriteString(text[done:start] + mask)
		}
		done = max(done, end)
	}
	return encoded.ReplaceAllStringFunc(hidden.String()+text[done:], func(piece string) string {
		if decoded, err := base64.StdEncoding.DecodeString(piece); err == nil && utf8.Valid(decoded) && m.occursIn(string(decoded)) {
			return mask
		}
		return piece
	})
}
