// Package report writes the result of a run. Each format is a [Format] function.
//
// To add a format, write that function, add it to formats, and add the start of its output to reportStart.
package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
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
	"junit": junit, "tap": tap, "github": github, "gitlab": gitlab, "markdown": markdown,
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
