package renderer

import (
	"strings"
	"unicode"
)

// A part is the text of one document in a file or a stream.
type part struct {
	text   string
	offset int
}

// A dialect says whether a line divides documents, and how many of its bytes do.
type dialect func(line string) (marker int)

// asHelm divides at any line that starts with ---, even ---apiVersion, which -}} can make.
func asHelm(line string) int {
	if strings.HasPrefix(line, "---") {
		return len("---")
	}
	return 0
}

// asKubectl divides where YAML does.
func asKubectl(line string) int {
	if (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) && (len(line) == 3 || unicode.IsSpace(rune(line[3]))) {
		return len("---")
	}
	return 0
}

func split(text string, divides dialect) []part {
	var parts []part
	start, offset := 0, 0
	add := func(end int) {
		if strings.TrimSpace(text[start:end]) != "" {
			parts = append(parts, part{text[start:end], start})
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

// splitRendered also trims each document as Helm does, so its first line loses any indent.
func splitRendered(text string) []part {
	lead := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	parts := split(text[lead:], asHelm)
	for i, p := range parts {
		trimmed := strings.TrimLeftFunc(p.text, unicode.IsSpace)
		parts[i] = part{trimmed, lead + p.offset + len(p.text) - len(trimmed)}
	}
	return parts
}
