package analysis

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// IsTemplate reports whether a file is under the templates folder of a chart.
func IsTemplate(file string) bool {
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if filepath.Base(folder) == "templates" {
			if _, err := os.Stat(filepath.Join(folder, "..", "Chart.yaml")); err == nil {
				return true
			}
		}
	}
	return false
}

// An operand is a chain of fields in an action, such as $.Values.image.tag.
type operand struct {
	text string
	// fields are the field names up to the cursor, and beyond is the number of fields after it.
	fields []string
	beyond int
}

// chain treats every non-ASCII character as a letter, because loading Unicode's tables would slow the program's
// start.
var chain = regexp.MustCompile(`(?:\$[\w[:^ascii:]]*)?(?:\.[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)+`)

// operandAt returns the operand at an offset. It does not parse the template, which is seldom valid while it is
// being typed.
func operandAt(text string, offset int) operand {
	if before := text[:offset]; strings.LastIndex(before, "{{") <= strings.LastIndex(before, "}}") {
		return operand{}
	}
	start := strings.LastIndexByte(text[:offset], '\n') + 1
	line, _, _ := strings.Cut(text[start:], "\n")
	for _, bounds := range chain.FindAllStringIndex(line, -1) {
		if from, to := start+bounds[0], start+bounds[1]; from <= offset && offset <= to {
			fields := strings.Split(text[from:to], ".")[1:]
			count := strings.Count(text[from:min(offset+1, to)], ".")
			// On .Values itself, or on a variable, the user means the whole chain.
			if count == 0 || fields[count-1] == "Values" {
				count = len(fields)
			}
			return operand{text[from:to], fields[:count], len(fields) - count}
		}
	}
	return operand{}
}
