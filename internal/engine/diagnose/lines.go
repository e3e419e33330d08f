package diagnose

import (
	"strings"

	"helm-validate/renderer"
)

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

func lineEnd(text string, offset int) int {
	rest, _, _ := strings.Cut(text[offset:], "\n")
	return offset + len(strings.TrimRight(rest, " \t\r"))
}

func lineAt(text string, offset int) string {
	line, _, _ := strings.Cut(text[lineStart(text, offset):], "\n")
	return strings.TrimSuffix(line, "\r")
}

// renderedLines returns the line at an offset, after the last one above it that is not blank.
func renderedLines(text string, offset int) []renderer.Span {
	around := func(offset int) renderer.Span {
		start := lineStart(text, offset)
		return renderer.Span{Start: start, End: start + len(lineAt(text, offset))}
	}
	above := strings.TrimRight(text[:lineStart(text, offset)], " \t\r\n")
	if above == "" {
		return []renderer.Span{around(offset)}
	}
	return []renderer.Span{around(len(above)), around(offset)}
}
