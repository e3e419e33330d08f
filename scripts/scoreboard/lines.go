package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"helm-validate/internal/finding"
)

const (
	mistakesPerChart = 14
	triesPerMistake  = 3 // many lines are in branches that are not rendered
)

const (
	caught       row = "Refused edits caught"
	passed       row = "Accepted edits and unedited charts passed"
	templateLine row = "Template edits reported at the edited line"
	valuesLine   row = "Values edits reported at the edited line"
	oneError     row = "Reported as exactly one error"
	undone       row = "Fixable edits that our fix undoes"
	rightFix     row = "Fixes that are right"
)

var mistakeRows = []row{caught, passed, templateLine, valuesLine, oneError, undone, rightFix}

// A lineCase is a mistake that has been made in a chart. For the unedited chart, only render is set.
type lineCase struct {
	mistake
	verdict
	change finding.LineEdit
	render output
}

func (l lineCase) String() string {
	if l.name == "" {
		return "unedited"
	}
	refusal := cmp.Or(shorten(l.refusal), "accepted")
	return fmt.Sprintf("%s at %s:%d, %q (%s)", l.name, l.change.File, l.change.Line, l.change.Text, refusal)
}

// tryMistakes scores the tools on the unedited chart, and on random kinds of mistake. kubeconform is the shell
// command that runs that tool.
func (c *chart) tryMistakes(kubeconform string) error {
	if err := c.scoreCase(lineCase{render: c.published.output}, kubeconform); err != nil {
		return err
	}
	for _, i := range c.random.Perm(len(mistakes))[:mistakesPerChart] {
		edits, err := c.possibleEdits(mistakes[i])
		if err != nil {
			return err
		}
		shuffle(c.random, edits)
		for _, edit := range edits[:min(len(edits), triesPerMistake)] {
			scored, err := c.tryEdit(lineCase{mistake: mistakes[i], change: edit}, kubeconform)
			if err := errors.Join(err, c.restore()); err != nil {
				return err
			} else if scored {
				break
			}
		}
	}
	return nil
}

// possibleEdits lists the ways to make a mistake in values.yaml, or in the helpers and the rendered templates.
func (c *chart) possibleEdits(m mistake) (edits []finding.LineEdit, err error) {
	err = fs.WalkDir(c.files.FS(), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isHelper := strings.HasPrefix(entry.Name(), "_")
		wanted := strings.Contains(file, "templates/") && (isHelper || strings.Contains(c.published.stdout, file+"\n"))
		if m.is(inValues) {
			wanted = file == "values.yaml"
		}
		if !wanted || !entry.Type().IsRegular() {
			return nil
		}
		content, err := c.files.ReadFile(file)
		for i, line := range strings.Split(string(content), "\n") {
			if text := m.edit(line); text != line {
				edits = append(edits, finding.LineEdit{
					Location:  finding.Location{File: file, Line: i + 1, Column: 1},
					EndLine:   i + 1,
					EndColumn: utf8.RuneCountInString(line) + 1,
					Text:      text,
				})
			}
		}
		return err
	})
	return edits, err
}

// tryEdit makes an edit, and scores the tools on it. An edit that Helm and the server accept is scored only if it
// changes some objects, and the server could validate all of those.
func (c *chart) tryEdit(l lineCase, kubeconform string) (scored bool, err error) {
	if err := c.apply(l.change); err != nil {
		return false, err
	}
	if l.render, err = c.render(); err != nil {
		return false, err
	}
	if l.verdict, err = c.judge.decide(l.render, c.published.stdout); err != nil {
		return false, err
	}
	if l.refusal == "" && (l.incomplete || c.published.matches(l.render)) {
		return false, nil
	}
	return true, c.scoreCase(l, kubeconform)
}

// scoreCase runs the tools on the chart as it is now, and records their marks.
func (c *chart) scoreCase(l lineCase, kubeconform string) error {
	peers, err := c.runPeers(l.render, kubeconform)
	if err != nil {
		return err
	}
	r, err := c.validate()
	if err != nil {
		return err
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f reported) bool { return f.Severity != finding.Error })
	subject := fmt.Sprintf("%s, %s: %s", c.name, l, r)
	record := func(row row, right bool) { c.marks = append(c.marks, mark{row, ours, right, subject}) }
	recordPeers := func(row row, right func(output) bool) {
		for peer, printed := range peers {
			c.marks = append(c.marks, mark{row: row, tool: peer, right: right(printed)})
		}
	}

	if l.refusal == "" {
		record(passed, r.status == 0)
		recordPeers(passed, func(o output) bool { return o.status == 0 })
		return nil
	}
	record(caught, r.status == 1)
	recordPeers(caught, func(o output) bool { return o.status != 0 })
	if !l.is(ambiguous) {
		located := templateLine
		if l.is(inValues) {
			located = valuesLine
		}
		record(located, slices.ContainsFunc(r.Findings, l.isLocatedBy))
		recordPeers(located, l.isNamedIn)
		record(oneError, len(r.Findings) == 1)
	}
	if l.is(reversible) {
		offered, right, err := c.tryFixes(r)
		record(undone, right)
		if offered {
			record(rightFix, right)
		}
		return err
	}
	return nil
}

// isLocatedBy reports whether a finding points at the edited line.
func (l lineCase) isLocatedBy(f reported) bool {
	at := f.Location
	if l.is(inValues) {
		at = f.Value.Location
	}
	return at.File == l.change.File && at.Line == l.change.Line
}

// isNamedIn reports whether another tool's output has the edited line, as FILE:LINE.
func (l lineCase) isNamedIn(o output) bool {
	place := regexp.MustCompile(fmt.Sprintf(`%s:%d\b`, regexp.QuoteMeta(l.change.File), l.change.Line))
	return place.MatchString(o.stdout + o.stderr)
}

// tryFixes applies the fixes of a report. They are right if the chart then renders the objects that it did at first.
func (c *chart) tryFixes(r report) (offered, right bool, err error) {
	var fixes []finding.LineEdit
	for _, f := range r.Findings {
		if f.Fix.File != "" {
			fixes = append(fixes, f.Fix)
		}
	}
	if err := c.apply(fixes...); err != nil || len(fixes) == 0 {
		return false, false, err
	}
	render, err := c.render()
	return true, c.published.matches(render), err
}
