package yamldoc

import (
	"cmp"
	"errors"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

var parserMessage = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?((?s).*)`)

// plainMessages maps the YAML parser's messages, which use the terms of its grammar, to plainer ones.
var plainMessages = map[string]string{
	"did not find expected key":           "this line does not line up with the keys above it",
	"did not find expected '-' indicator": "this line does not line up with the list items above it",

	"did not find expected <document start>":                 "this line is outside the document above it",
	"could not find expected ':'":                            "this line is not a key: value pair",
	"mapping values are not allowed in this context":         `a ": " is in a place where no key is allowed`,
	"block sequence entries are not allowed in this context": `a "- " is in a place where no list is allowed`,

	"found character that cannot start any token": "a value cannot start with this character unless it is quoted",

	"found a tab character that violates indentation":              "a tab is used for indentation",
	"found a tab character where an indentation space is expected": "a tab is used for indentation",
	"exceeded max depth of 10000":                                  NestedTooDeep,
	"found unexpected end of stream":                               "a quote is never closed",
	"did not find expected alphabetic or numeric character":        "a value that starts with * or & must be quoted",
}

// NotAMap is the message for a document that is valid YAML, but is a list or a scalar.
const NotAMap = "a document must be a map"

// FindError returns the position and reason of the error that keeps a text from being read, or nil if there is none.
func FindError(text string) *Error {
	if !utf8.ValidString(text) {
		offset := strings.IndexRune(text, utf8.RuneError)
		return &Error{Offset: offset, Reason: "the text is not UTF-8; save the file as UTF-8"}
	}
	_, _, err := Read(text)
	if undecodable, is := errors.AsType[*Error](err); is || err == nil {
		return undecodable
	}
	return cmp.Or(findInvisible(text), findSyntaxError(text, err))
}

// structuralNoBreakSpace matches a no-break space where YAML needs a plain one: in an indent, or after a key or dash.
var structuralNoBreakSpace = regexp.MustCompile(`(?m)(?:^[ -]*|\w:)(\x{A0})`)

// findInvisible looks for characters that break the syntax but that an editor does not show. The
// parser reports those on some later line.
func findInvisible(text string) *Error {
	if strings.Contains(text, "\r---") && !strings.Contains(strings.TrimSpace(text), "\n") {
		return &Error{Reason: "the lines end in CR alone, so --- is not recognised; save the file with LF or CRLF"}
	}
	if found := structuralNoBreakSpace.FindStringSubmatchIndex(text); found != nil {
		if _, err := Parse(strings.ReplaceAll(text, "\u00a0", " ")); err == nil {
			return &Error{Offset: found[2], Reason: "a no-break space (U+00A0) is used instead of a plain space"}
		}
	}
	return nil
}

// findSyntaxError returns the line at which a text stops being valid YAML.
//
// The line in the parser's error is often the start of the enclosing block. The line at fault is the last line of
// the shortest prefix of the text that fails with the same error.
func findSyntaxError(text string, failure error) *Error {
	parts := parserMessage.FindStringSubmatch(failure.Error())
	hinted, _ := strconv.Atoi(parts[1])
	starts := append(LineStarts(text), len(text))
	first := min(max(hinted-1, 0), len(starts)-2)
	line := first + sort.Search(len(starts)-2-first, func(i int) bool {
		_, err := Parse(text[:starts[first+i+1]])
		return err != nil && err.Error() == failure.Error()
	})
	rest := text[starts[line]:starts[line+1]]
	indent := len(rest) - len(strings.TrimLeft(rest, " \t"))
	reason := parts[2]
	if strings.Contains(rest[:indent], "\t") {
		reason = "found a tab character that violates indentation"
	}
	if message, known := plainMessages[reason]; known {
		reason = message
	} else if strings.HasPrefix(reason, "unknown anchor") {
		reason = "a value that starts with * must be quoted, unless it names an anchor"
	}
	return &Error{Offset: starts[line] + indent, Reason: reason}
}

// LineStarts returns the offset of each line of a text.
func LineStarts(text string) []int {
	starts := []int{0}
	for i := range max(len(text)-1, 0) {
		if text[i] == '\n' {
			starts = append(starts, i+1)
		}
	}
	return starts
}
