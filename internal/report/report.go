// Package report writes the result of a run. Each format is a [Format] function.
//
// To add a format, write that function, add it to formats, and add the start of its output to reportStart.
package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/finding"
)

// A Style holds the display options. A format ignores those that do not apply to it.
type Style struct {
	Color bool
	// Verbose adds a line for each resource, and Quiet leaves only the errors.
	Verbose, Quiet bool
	// Summary adds the closing line to formats that have none.
	Summary bool
	// Version is the version of helm-validate.
	Version string
}

// A Format writes a report. It need not check for write errors, because [Format.Write] returns the first one.
type Format func(w io.Writer, report finding.Report, style Style)

var formats = map[string]Format{
	"text": text, "short": short, "json": jsonReport, "sarif": sarif,
	"junit": junit, "tap": tap, "github": github, "gitlab": gitlab,
}

// Named returns the format with the given name.
func Named(name string) (Format, error) {
	if format, known := formats[name]; known {
		return format, nil
	}
	return nil, fmt.Errorf("unknown format %q; the formats are %s", name, strings.Join(Names(), ", "))
}

// Names lists the formats.
func Names() []string { return slices.Sorted(maps.Keys(formats)) }

// Write writes the report to w, and returns the first write error.
func (f Format) Write(w io.Writer, report finding.Report, style Style) error {
	buffered := bufio.NewWriter(w)
	f(buffered, report, style)
	return buffered.Flush()
}

// jsonReport writes the format that docs/report.schema.json describes.
func jsonReport(w io.Writer, report finding.Report, _ Style) {
	report.Findings = append([]finding.Finding{}, report.Findings...)
	writeJSON(w, report)
}

func writeJSON[T any](w io.Writer, document T) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(document)
}

// reportStart matches the start of a report in each format. Few runs need it, so it is compiled when it is used.
var reportStart = `\A\s*(?:` + strings.Join([]string{
	`\z`, // short, without findings
	`(?:\S.*:\d+:\d+: |[^\s:]+: )?(?:error|warning): .* \[[a-z-]+\]\r?\n`, // text and short
	`.*: .* is (?:valid|invalid|unchecked|skipped)\r?\n`,                  // the same with --verbose
	`.*: (?:this branch was not rendered|rendered \d+ of \d+ branches)`,   // or with --coverage
	`(?:note: .*\n)*(?:no errors in|\d+ errors?(?: in \d+ of|,)) \d+ resources?\b`,
	`(?:note: .*\n)+\z`,
	`::(?:error title=|warning title=|notice::)`, // github
	`TAP version 13\r?\n`,
	`<\?xml .*\s*<testsuites>\s*<testsuite name="helm-validate"`,
	`\{\s*"findings": \[`, // json
	`\{\s*"\$schema": "https://json\.schemastore\.org/sarif`,
	`\[\s*(?:\]\s*\z|\{\s*"description": ".*",\s*"check_name": )`, // gitlab
}, "|") + `)`

// Recognize reports whether a text is empty, or holds a report in any of the formats.
func Recognize(text string) bool { return regexp.MustCompile(reportStart).MatchString(text) }
