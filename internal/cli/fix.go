package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"helm-validate/internal/engine"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/internal/fix"
	"helm-validate/internal/report"
	"helm-validate/internal/source/gitops"
)

// onlyFlags change files, or what stdout means, so no variable and no file may set them.
var onlyFlags = []string{"fix", "diff", "save-cluster", "lsp"}

func (o *options) fixing() bool { return o.fix || o.diff }

// checkFixFlags refuses the runs in which an edit could not be checked again.
func (o *options) checkFixFlags() error {
	switch {
	case !o.fixing():
		return nil
	case len(o.inputs) == 0:
		return errors.New("--fix and --diff need a chart or a file to be named; a post-renderer never edits")
	case o.chart != "":
		return errors.New("--fix and --diff cannot render manifests again; name the chart itself, without --chart")
	}
	return nil
}

// fix is the command with --fix or --diff. Either way the report is true of the files as
// they are on disk afterwards.
func (i invocation) fix(s *session, tasks []task, notes []finding.Note) (int, error) {
	o, draft, secrets := tasks[0].settings, &fix.Draft{}, &secretsSeen{}
	s.files.Base = draft
	for _, t := range tasks {
		t.settings.values.FS = draft
		if o.diff {
			s.onRedactor = secrets.add
		}
	}
	result, err := draft.Fix(func() ([]finding.Report, error) {
		s.cache = engine.Cache{}
		for _, t := range tasks {
			if d := t.deployment; d != nil {
				d.plan = cmp.Or(gitops.Discover(d.request), &gitops.Plan{})
			}
		}
		return s.checkAll(tasks)
	})
	if err != nil {
		return 0, err
	}
	reports, screen, remarks := result.After, os.Stdout, []string(nil)
	if o.diff {
		reports, screen = result.Before, os.Stderr
		remarks, err = printDiff(draft, fix.Privacy{ValuesFiles: valuesFilesOf(tasks), IsSecret: secrets.areIn})
	} else {
		err = draft.Save()
		for _, f := range result.Fixed {
			remarks = append(remarks, fmt.Sprintf("fixed %s:%d: %s", f.Fix.File, f.Fix.InLines().Line, f.Message))
		}
	}
	if err != nil {
		return 0, err
	}
	for _, remark := range slices.Concat(remarks, result.Left) {
		notes = append(notes, finding.Note{Text: remark, Urgent: true})
	}
	outcome := conclude(tasks, reports, notes)
	return o.status(outcome), o.publish(outcome, screen, i.version)
}

func printDiff(draft *fix.Draft, privacy fix.Privacy) (remarks []string, err error) {
	diff, remarks, err := draft.Diff(privacy)
	if err != nil {
		return nil, err
	}
	if term.IsTerminal(int(os.Stdout.Fd())) { // anywhere else, each byte counts
		lines := strings.Split(diff, "\n")
		for n, line := range lines {
			lines[n] = report.Printable(strings.TrimSuffix(line, "\r"))
		}
		diff = strings.Join(lines, "\n")
	}
	_, err = io.WriteString(os.Stdout, diff)
	return remarks, err
}

func valuesFilesOf(tasks []task) (files []string) {
	for _, t := range tasks {
		if files = append(files, t.settings.values.Files...); t.deployment != nil {
			files = append(files, t.deployment.plan.ValuesFiles()...)
		}
		for _, pattern := range t.settings.eachValues {
			matches, _ := valuesFiles(t.input, pattern) // a bad pattern has ended the run
			files = append(files, matches...)
		}
	}
	return files
}

// secretsSeen holds the secrets of all jobs in all rounds, since a text may only turn out
// to be one when a fix has put it in its place.
type secretsSeen struct {
	mutex     sync.Mutex
	redactors []*redact.Redactor
}

func (s *secretsSeen) add(redactor *redact.Redactor) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.redactors = append(s.redactors, redactor)
}

func (s *secretsSeen) areIn(line string) bool {
	return slices.ContainsFunc(s.redactors, func(r *redact.Redactor) bool { return r.Reveals(line) })
}
