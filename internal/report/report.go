// Package report writes the outcome of a run, in one format for each file of the package.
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

// A Style holds the wishes that formats may follow.
type Style struct {
	Color bool
	// Verbose adds a line for each resource, and Quiet leaves only the errors.
	Verbose, Quiet bool
	// Summary adds the closing line to formats that have none.
	Summary bool
	// Version is our own.
	Version string
}

// A Format writes a report. Its writer keeps the first error, so it need not look at any.
type Format func(w io.Writer, report finding.Report, style Style)

var formats = map[string]Format{
	"text": text, "short": short, "json": jsonReport, "sarif": sarif,
	"junit": junit, "tap": tap, "github": github, "gitlab": gitlab,
}

// Named returns a format.
func Named(name string) (Format, error) {
	if format, known := formats[name]; known {
		return format, nil
	}
	return nil, fmt.Errorf("unknown format %q; there are %s", name, strings.Join(Names(), ", "))
}

// Names lists the formats.
func Names() []string { return slices.Sorted(maps.Keys(formats)) }

// Write returns the first error of the writer.
func (f Format) Write(w io.Writer, report finding.Report, style Style) error {
	buffered := bufio.NewWriter(w)
	f(buffered, report, style)
	return buffered.Flush()
}
