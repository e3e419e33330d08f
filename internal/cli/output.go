package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"helm-validate/internal/base/stderr"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/config"
	"helm-validate/internal/finding"
	"helm-validate/internal/report"
	"helm-validate/renderer"
)

// publish writes the report to each destination. If screen is nil, it only writes files.
func (i invocation) publish(s *config.Settings, outcome finding.Report, screen *os.File) (err error) {
	if s.Checks.Plan && !s.Fixing() && outcome.Changes == nil {
		outcome.Changes = []finding.Change{}
	}
	if !s.Verbose && !s.Strict && s.Since == "" {
		outcome = report.Shorten(outcome)
	} else if !s.Verbose {
		outcome = report.Fold(outcome)
	}
	outcome = report.ExplainMissingValues(outcome)
	outcome.Notes = append(outcome.Notes, omissions(outcome)...)
	if s.Debug() {
		for _, caught := range outcome.Panics {
			fmt.Fprint(stderr.File, "helm-validate: "+report.Printable(caught.Error())+"\n"+caught.Stack)
		}
	}
	for _, d := range s.Destinations {
		style := report.Style{Verbose: s.Verbose, Quiet: s.Quiet && !s.Strict, Summary: s.Summary, Version: i.version}
		if d.File != "" {
			var content bytes.Buffer
			err = errors.Join(err, d.Format.Write(&content, outcome, style), writeReport(s, d, content.Bytes()))
		} else if screen != nil {
			isTerminal := term.IsTerminal(int(screen.Fd())) && os.Getenv("TERM") != "dumb"
			style.Color = s.Color == "always" || s.Color == "auto" && isTerminal && os.Getenv("NO_COLOR") == ""
			err = errors.Join(err, d.Format.Write(screen, outcome, style))
		}
	}
	return err
}

// omissions returns notes about what the report leaves out.
func omissions(outcome finding.Report) (notes []finding.Note) {
	if folded := outcome.Summary.Folded; folded > 0 {
		text := fmt.Sprintf("warnings about the templates of subcharts: %d; --with-subcharts shows them", folded)
		notes = append(notes, finding.Note{Text: text})
	}
	if len(outcome.Panics) > 0 {
		text := "because of an internal error, some findings lack a line or a hint; --debug shows the error"
		notes = append(notes, finding.Note{Text: text})
	}
	return notes
}

// writeReport writes a report to a file. Two kinds of file need protection: one that this run has read, and one whose
// name comes from a configuration file that was found automatically, without --config. Such a file is overwritten
// only if it is empty or holds an earlier report.
func writeReport(s *config.Settings, d config.Destination, content []byte) error {
	info, err := os.Stat(d.File)
	if err == nil && !config.IsStandardStream(d.File) && (s.IsFromFoundFile(d.Setting) || vfs.WasRead(info)) {
		isReport := func(file *renderer.File) bool { return report.Recognize(file.Text) }
		if err := checkReplaceable("--"+d.Setting, d.File, "an earlier report", isReport); err != nil {
			return err
		}
	}
	return vfs.WriteFile(d.File, content)
}

// checkReplaceable returns an error if a flag would overwrite an unrelated file: one that is not empty, and for which
// isOfKind returns false. kind describes the expected content, for the message.
func checkReplaceable(flag, name, kind string, isOfKind func(*renderer.File) bool) error {
	if err := vfs.CheckLinks(name); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		content, err := vfs.ReadFile(vfs.Host{}, name, vfs.MaxManifests)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		if file := textfile.New(name, string(content)); strings.TrimSpace(file.Text) != "" && !isOfKind(file) {
			const format = "%s: %s is not %s, so it was not replaced; name another file, or delete it"
			return fmt.Errorf(format, flag, name, kind)
		}
	}
	return nil
}

// checkNotStdout returns an error if a report would be written into the post-renderer's manifests.
func checkNotStdout(destinations []config.Destination) error {
	stdout, _ := os.Stdout.Stat() // SameFile is false for nil
	for _, d := range destinations {
		// Helm does not read a character device, such as a terminal or /dev/null.
		file, err := os.Stat(d.File)
		if err == nil && os.SameFile(file, stdout) && file.Mode()&os.ModeCharDevice == 0 {
			return fmt.Errorf("a report in %s would be mixed into the manifests; name another file", d.File)
		}
	}
	return nil
}

func exitStatus(s *config.Settings, outcome finding.Report) int {
	failsStrict := s.Strict && slices.ContainsFunc(outcome.Findings, func(f finding.Finding) bool { return !f.Allowed })
	if (outcome.Summary.Errors > 0 || failsStrict) && !s.WarnOnly {
		return exitInvalid
	}
	return exitValid
}
