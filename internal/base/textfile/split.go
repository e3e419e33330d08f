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

// separator is the marker between two documents.
const separator = "---"

// helmDivides reports whether Helm treats a line as a document separator, which is true of any line that starts with
// ---. That includes "---apiVersion:", which a template prints if -}} trims the line break.
func helmDivides(line string) bool { return strings.HasPrefix(line, separator) }

// yamlDivides reports whether YAML treats a line as a document separator: --- or ... followed by white space.
func yamlDivides(line string) bool {
	hasMarker := strings.HasPrefix(line, separator) || strings.HasPrefix(line, "...")
	return hasMarker && (len(line) == len(separator) || unicode.IsSpace(rune(line[len(separator)])))
}

func split(text string, divides func(line string) bool) []Part {
	var parts []Part
	start, offset := 0, 0
	add := func(end int) {
		if strings.TrimSpace(text[start:end]) != "" {
			parts = append(parts, Part{text[start:end], start})
		}
	}
	for line := range strings.Lines(text) {
		if divides(line) {
			add(offset)
			start = offset + len(separator)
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
	parts := split(text[lead:], helmDivides)
	for i, p := range parts {
		trimmed := strings.TrimLeftFunc(p.Text, unicode.IsSpace)
		parts[i] = Part{trimmed, lead + p.Offset + len(p.Text) - len(trimmed)}
	}
	return parts
}

// Split returns the documents of a YAML file, divided as kubectl divides them.
func Split(text string) []Part { return split(text, yamlDivides) }
