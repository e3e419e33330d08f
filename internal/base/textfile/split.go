package textfile

import (
	"strings"
	"unicode"
)

// A Part is the text of one document in a file or a stream.
type Part struct {
	Text   string
	Offset int
}

// A separator returns the length of the document separator that starts a line, or 0 if there is none.
type separator func(line string) (marker int)

// helmSeparator accepts any line that starts with ---, as Helm does. That includes "---apiVersion:", which a
// template prints if -}} trims the line break.
func helmSeparator(line string) int {
	if strings.HasPrefix(line, "---") {
		return len("---")
	}
	return 0
}

// yamlSeparator accepts --- and ... only if white space follows, as YAML does.
func yamlSeparator(line string) int {
	hasMarker := strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")
	if hasMarker && (len(line) == 3 || unicode.IsSpace(rune(line[3]))) {
		return len("---")
	}
	return 0
}

func split(text string, divides separator) []Part {
	var parts []Part
	start, offset := 0, 0
	add := func(end int) {
		if strings.TrimSpace(text[start:end]) != "" {
			parts = append(parts, Part{text[start:end], start})
		}
	}
	for line := range strings.Lines(text) {
		if marker := divides(line); marker > 0 {
			add(offset)
			start = offset + marker
		}
		offset += len(line)
	}
	add(len(text))
	return parts
}

// SplitRendered returns the documents of a template's output, divided as Helm divides them. Like Helm, it
// trims leading white space, so the first line of each document loses its indentation.
func SplitRendered(text string) []Part {
	lead := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	parts := split(text[lead:], helmSeparator)
	for i, p := range parts {
		trimmed := strings.TrimLeftFunc(p.Text, unicode.IsSpace)
		parts[i] = Part{trimmed, lead + p.Offset + len(p.Text) - len(trimmed)}
	}
	return parts
}

// Split returns the documents of a YAML file, divided as kubectl divides them.
func Split(text string) []Part { return split(text, yamlSeparator) }
