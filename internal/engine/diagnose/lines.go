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

// renderedLines returns the line at offset, preceded by the nearest non-blank line above it.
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

func isQuoted(text string) bool { return strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") }

func placeIn(file *renderer.File, start, end int) renderer.Place {
	return renderer.Place{File: file, Start: start, End: end}
}

func editIn(file *renderer.File, start, end int, text string) renderer.Edit {
	return renderer.Edit{Place: placeIn(file, start, end), NewText: text}
}

// restOfLine returns the origin that runs from the start of hop to the end of its line.
func restOfLine(hop renderer.Hop) renderer.Origin {
	return renderer.Origin{Place: placeIn(hop.File, hop.Start, max(hop.Line().End, hop.Start)), Callers: hop.Callers}
}
