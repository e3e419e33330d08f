package report

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/finding"
)

const (
	// longestInline is the length up to which a field's change is shown on one line. A longer change is shown on
	// several lines, of which mostFieldLines is the limit.
	longestInline  = 110
	mostFieldLines = 10
	// longestContext is how many bytes of their common prefix are shown if the old and the new value are long.
	longestContext = 70
)

// fieldLines describes the change of one field in a plan. Unless isVerbose is set, it shortens a long description.
func fieldLines(f finding.FieldChange, isVerbose bool) []string {
	name := f.Name
	if _, inPod, found := strings.Cut(name, "spec.template.spec."); found {
		name = inPod
	}
	var heading string
	var lines []string
	switch before, after := inline(f.Before), inline(f.After); {
	case f.Random:
		heading = name
	case f.Before == nil:
		heading, lines = wholeValue("+ "+name, f.After)
	case f.After == nil:
		heading, lines = wholeValue("- "+name, f.Before)
	case before == after:
		heading = name + ": a hidden value changes"
	case asLines(f.Before) != "" && asLines(f.After) != "":
		heading, lines = name+":", lineDiff(asLines(f.Before), asLines(f.After))
	case len(name+before+after) <= longestInline:
		heading = name + ": " + before + " -> " + after
	default:
		if shared := textfile.CommonLength(before, after); shared > longestContext && !isVerbose {
			cut := textfile.CommonLength(before[:shared-longestContext], after)
			before, after = "…"+before[cut:], "…"+after[cut:]
		}
		heading, lines = name+":", []string{"  - " + before, "  + " + after}
	}
	if !isVerbose {
		lines = shortened(lines, mostFieldLines, "  ")
	}
	return append([]string{heading}, lines...)
}

// wholeValue describes a value that is added or removed: on one line if it is short, and otherwise as YAML below.
func wholeValue(label string, value any) (heading string, lines []string) {
	text := asLines(value)
	if short := label + ": " + inline(value); len(short) <= longestInline || fieldpath.IsScalar(value) && text == "" {
		return short, nil
	} else if !fieldpath.IsScalar(value) {
		encoded, _ := yaml.Marshal(value) // a decoded document always encodes
		text = string(encoded)
	}
	return label + ":", prefixed("    ", text)
}

func lineDiff(before, after string) (lines []string) {
	for _, hunk := range udiff.Lines(before, after) {
		lines = append(lines, prefixed("  - ", before[hunk.Start:hunk.End])...)
		lines = append(lines, prefixed("  + ", hunk.New)...)
	}
	return lines
}

func prefixed(prefix, text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, prefix+strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// asLines returns a multi-line string as it is, and a list with one item on each line. For any other value it returns
// "".
func asLines(value any) (text string) {
	if text := fieldpath.As[string](value); strings.Contains(text, "\n") {
		return text
	}
	for _, item := range fieldpath.As[[]any](value) {
		text += cmp.Or(fieldpath.As[string](item), inline(item)) + "\n"
	}
	return text
}

// inline returns a value as JSON, so that "1" and 1 differ.
func inline(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a decoded document always encodes
	return strings.TrimSpace(text.String())
}
