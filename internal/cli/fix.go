package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"helm-validate/internal/config"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/internal/fix"
	"helm-validate/internal/jobs"
	"helm-validate/internal/report"
)

// fix runs the command with --fix or --diff. In both cases the report describes the files as they
// are on disk afterwards.
func (c *command) fix(s *config.Settings) (int, error) {
	draft, secrets, positions := &fix.Draft{}, &secretsSeen{}, jobPositions{}
	c.session.Files.Base = draft
	for _, t := range c.tasks {
		t.Settings.Values.FS = draft
	}
	if s.Diff {
		c.session.Env.OnRedactor = secrets.add
	}
	result, err := draft.Fix(func() ([]finding.Report, error) {
		c.session.Reload(c.tasks)
		list, reports, err := c.check()
		if err != nil {
			return nil, err
		}
		return positions.arrange(list, reports), nil
	})
	if err != nil {
		return 0, err
	}
	var notes []string
	reports := result.After
	if s.Diff {
		reports = result.Before
		notes, err = c.printDiff(draft, secrets)
	} else {
		err = draft.Save()
		for _, f := range result.Fixed {
			notes = append(notes, fmt.Sprintf("fixed %s:%d: %s", f.Fix.File, f.Fix.InLines().Line, f.Message))
		}
	}
	if err != nil {
		return 0, err
	}
	for _, note := range slices.Concat(notes, result.Skipped) {
		c.notes = append(c.notes, urgent(note))
	}
	outcome := c.combine(reports)
	return exitStatus(s, outcome), c.publish(s, outcome, screen(s))
}

// jobPositions gives each job a fixed index among the reports. Package fix compares the reports of
// two rounds by index, and a fix can add or remove a job of a repository.
type jobPositions map[string]int

// arrange returns the report about the job list itself, and then each job's report at its fixed index.
func (p jobPositions) arrange(list jobs.List, reports []finding.Report) []finding.Report {
	arranged, seen := make([]finding.Report, len(p)), map[string]int{}
	for i, job := range list.Jobs {
		name := fmt.Sprint(job.Task, "\n", job.Name())
		seen[name]++
		key := fmt.Sprint(name, "\n", seen[name])
		if _, known := p[key]; !known {
			p[key] = len(p)
			arranged = append(arranged, finding.Report{})
		}
		arranged[p[key]] = reports[i]
	}
	return slices.Insert(arranged, 0, list.Report)
}

func (c *command) printDiff(draft *fix.Draft, secrets *secretsSeen) (notes []string, err error) {
	privacy := fix.Privacy{IsSecret: secrets.appearIn}
	for _, t := range c.tasks {
		privacy.ValuesFiles = append(privacy.ValuesFiles, t.ValuesFiles()...)
	}
	diff, notes, err := draft.Diff(privacy)
	if err != nil {
		return nil, err
	}
	if term.IsTerminal(int(os.Stdout.Fd())) { // anywhere else the diff must be exact, so that it applies
		lines := strings.Split(diff, "\n")
		for n, line := range lines {
			lines[n] = report.Printable(strings.TrimSuffix(line, "\r"))
		}
		diff = strings.Join(lines, "\n")
	}
	_, err = io.WriteString(os.Stdout, diff)
	return notes, err
}

// secretsSeen collects the secrets of all jobs in all rounds, because a value may only be
// recognised as a secret after a fix has moved it into a Secret.
type secretsSeen struct {
	mutex     sync.Mutex
	redactors []*redact.Redactor
}

func (s *secretsSeen) add(redactor *redact.Redactor) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.redactors = append(s.redactors, redactor)
}

// appearIn reports whether a line reveals any of the secrets.
func (s *secretsSeen) appearIn(line string) bool {
	return slices.ContainsFunc(s.redactors, func(r *redact.Redactor) bool { return r.Reveals(line) })
}
