// Package report writes the outcome of a run, in one format for each file of the package.
package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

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

// Printable keeps users' text from steering a terminal, or from starting a line of its own.
func Printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\t' || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// details are what a finding has to say besides its message, a line each.
func details(f finding.Finding) []string {
	var lines []string
	if f.Location.Approximate {
		lines = append(lines, "the place is approximate")
	}
	for _, caller := range f.Callers {
		lines = append(lines, "included from "+caller.String())
	}
	if f.Value.Key != "" && (f.Value.Location != f.Location || f.Value.File == "") {
		lines = append(lines, f.Value.String())
	}
	for _, other := range f.OtherValues {
		lines = append(lines, "also in it: "+other.String())
	}
	if len(f.AlsoIn) > 0 {
		const mostNamed = 3
		var names []string
		for _, resource := range f.AlsoIn[:min(len(f.AlsoIn), mostNamed)] {
			names = append(names, resource.String())
		}
		if more := len(f.AlsoIn) - mostNamed; more > 0 {
			names = append(names, fmt.Sprintf("and %d more", more))
		}
		lines = append(lines, "also in "+strings.Join(names, ", "))
	}
	if len(f.Combinations) > 0 {
		lines = append(lines, "with "+strings.Join(f.Combinations, "; "))
	}
	if f.Reproduce != "" {
		lines = append(lines, "reproduce with "+f.Reproduce)
	}
	if f.Hint != "" {
		lines = append(lines, "hint: "+f.Hint)
	}
	return lines
}

func fullMessage(f finding.Finding) string {
	return strings.Join(append([]string{f.Message}, details(f)...), "\n")
}

// inRepository returns a path from the top of the git checkout, for the formats that
// annotate one. Outside a checkout it is from the working folder.
func inRepository(file string) string {
	absolute, err := filepath.Abs(file)
	if err != nil || file == "" || strings.Contains(file, "://") {
		return file
	}
	top, _ := os.Getwd()
	for folder := filepath.Dir(absolute); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			top = folder
			break
		}
	}
	if relative, err := filepath.Rel(top, absolute); err == nil {
		file = relative
	}
	return filepath.ToSlash(file)
}
