package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"helm-validate/internal/finding"
	"helm-validate/internal/report"
)

// A destination is a format, and a file or else the screen.
type destination struct {
	format report.Format
	file   string
	// setting is the one that names the file.
	setting string
}

func (o *options) destinations() ([]destination, error) {
	var all []destination
	onScreen := "text"
	for _, output := range o.outputs {
		for entry := range strings.SplitSeq(output, ",") {
			name, file, toFile := strings.Cut(entry, "=")
			format, err := report.Named(name)
			if err != nil {
				return nil, fmt.Errorf("--output: %w", err)
			} else if toFile && file != "" {
				all = append(all, destination{format, file, "output"})
			} else {
				onScreen = name // the last counts, as with any flag
			}
		}
	}
	format, _ := report.Named(onScreen)
	if o.reportFile != "" {
		all = append(all, destination{format, o.reportFile, "report-file"})
	}
	return append(all, destination{format: format}), nil
}

// keepsOffStdout refuses a file for the report that is the post-renderer's own output.
func (o *options) keepsOffStdout() error {
	destinations, err := o.destinations()
	stdout, errStdout := os.Stdout.Stat()
	for _, d := range destinations {
		// A terminal or /dev/null is not what Helm reads.
		if file, errFile := os.Stat(d.file); errFile == nil && errStdout == nil && os.SameFile(file, stdout) && file.Mode()&os.ModeCharDevice == 0 {
			return fmt.Errorf("a report in %s would be mixed into the manifests; name another file", d.file)
		}
	}
	return err
}

// publish writes the report in each format. The screen is left alone if it is nil.
func (o *options) publish(outcome finding.Report, screen *os.File, version string) error {
	if folded := outcome.Summary.Folded; folded > 0 {
		text := fmt.Sprintf("warnings about the templates of subcharts: %d; --with-subcharts shows them", folded)
		outcome.Notes = append(outcome.Notes, finding.Note{Text: text})
	}
	for _, caught := range outcome.Panics {
		if o.debugging() {
			fmt.Fprint(os.Stderr, "helm-validate: "+report.Printable(caught.Error())+"\n"+caught.Stack)
		}
	}
	if len(outcome.Panics) > 0 {
		outcome.Notes = append(outcome.Notes, finding.Note{Text: "an internal error cost some places or hints; --debug shows it"})
	}
	destinations, err := o.destinations()
	for _, d := range destinations {
		style := report.Style{Verbose: o.verbose, Quiet: o.quiet && !o.strict, Summary: o.summary, Version: version}
		if d.file != "" {
			var content bytes.Buffer
			err = errors.Join(err, d.format.Write(&content, outcome, style), o.writeReport(d, content.Bytes()))
		} else if screen != nil {
			isTerminal := term.IsTerminal(int(screen.Fd())) && os.Getenv("TERM") != "dumb"
			style.Color = o.color == "always" || o.color == "auto" && isTerminal && os.Getenv("NO_COLOR") == ""
			err = errors.Join(err, d.format.Write(screen, outcome, style))
		}
	}
	return err
}

func (o *options) status(outcome finding.Report) int {
	strictFails := o.strict && slices.ContainsFunc(outcome.Findings, func(f finding.Finding) bool { return !f.Allowed })
	if failed := outcome.Summary.Errors > 0 || strictFails; failed && !o.warnOnly {
		return exitInvalid
	}
	return exitValid
}
