package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/engine"
	"helm-validate/internal/inspect"
	"helm-validate/internal/jobs"
	"helm-validate/renderer"
)

// A Section is a part of a hover. All of it is plain text.
type Section struct {
	Title string
	// YAML is shown as code.
	YAML string
	// Labels names the jobs that the section applies to. It is nil if the section applies to all jobs.
	Labels []string
}

// maxPreviews limits the jobs that a hover renders, as a chart may have many releases.
const maxPreviews = 8

// A view is the line under the cursor, in one job's release.
type view struct {
	engine.Preview
	label, workspace string
	line             inspect.Line
}

// views returns a view for each job. It skips a job that Helm refuses, since a diagnostic already says why.
func (s *inquiry) views(ctx context.Context, line int) (views []view, err error) {
	plan, err := s.plan(s.files)
	if err != nil {
		return nil, err
	}
	charts := slices.DeleteFunc(plan.Jobs, func(job jobs.Job) bool { return job.Input.Chart == "" })
	for _, job := range charts[:min(len(charts), maxPreviews)] {
		v, err := engine.Look(ctx, job.Job, plan.session.Env, func(preview engine.Preview) view {
			isOpenFile := func(path string) bool { return s.sources.refersTo(path, s.File) }
			return view{preview, job.Name(), s.Workspace, inspect.LineOf(preview.Release, isOpenFile, line)}
		})
		if _, refused := errors.AsType[*renderer.Failure](err); refused {
			continue
		} else if err != nil {
			return nil, err
		}
		views = append(views, v)
	}
	return views, nil
}

// cursor returns the line number of the cursor, counted from 1, and the operand under the cursor, if any.
func (s *inquiry) cursor() (line int, at operand) {
	file := s.sources.named(s.File)
	offset := file.offset(s.Position)
	line, _ = renderer.Place{File: file.File, Start: offset}.Position()
	return line, operandAt(file.Text, offset)
}

func (s *inquiry) hover(ctx context.Context) error {
	line, at := s.cursor()
	if at.text == "" && !IsTemplate(s.File) {
		return nil
	}
	views, err := s.views(ctx, line)
	var sections []Section
	for _, v := range views {
		for _, section := range append(v.values(at), v.renderings()...) {
			i := slices.IndexFunc(sections, func(other Section) bool {
				return other.Title == section.Title && other.YAML == section.YAML
			})
			if i < 0 {
				i, sections = len(sections), append(sections, section)
			}
			if !slices.Contains(sections[i].Labels, v.label) {
				sections[i].Labels = append(sections[i].Labels, v.label)
			}
		}
	}
	for i, section := range sections {
		if !slices.ContainsFunc(views, func(v view) bool { return !slices.Contains(section.Labels, v.label) }) {
			sections[i].Labels = nil
		}
	}
	s.answer.Sections = sections
	return err
}

func (s *inquiry) define(ctx context.Context) error {
	line, at := s.cursor()
	if at.text == "" {
		return nil
	}
	views, err := s.views(ctx, line)
	for _, v := range views {
		for _, key := range v.keys(at) {
			place, exists := s.sources.place(v.whereSet(key))
			if exists && !slices.Contains(s.answer.Definitions, place) {
				s.answer.Definitions = append(s.answer.Definitions, place)
			}
		}
	}
	return err
}

// maxLines keeps a hover on the screen.
const maxLines = 30

func shortened(text string) string {
	if lines := strings.Split(text, "\n"); len(lines) > maxLines {
		return strings.Join(lines[:maxLines], "\n") + "\n…"
	}
	return text
}

// maxRenderings limits the outputs shown for a line in a helper with many callers.
const maxRenderings = 5

// renderings returns the hover sections that show what the line prints.
func (v view) renderings() (sections []Section) {
	switch {
	case !v.line.InTemplate || v.line.Unknown:
		return nil
	case len(v.line.Runs) == 0:
		return []Section{{Title: "Not rendered with these values"}}
	}
	var texts []string
	for _, run := range v.line.Runs {
		if text := v.printed(run); strings.TrimSpace(text) != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	for i, text := range texts[:min(len(texts), maxRenderings)] {
		title := "Renders as"
		if i > 0 {
			title = "Also renders as"
		}
		sections = append(sections, Section{Title: title, YAML: shortened(text)})
	}
	if more := len(texts) - maxRenderings; more > 0 {
		sections = append(sections, Section{Title: fmt.Sprintf("Renders in %d more ways", more)})
	} else if len(texts) == 0 {
		return []Section{{Title: "Prints nothing"}}
	}
	return sections
}

// printed returns the output of one execution of the line, without secrets, and without the blank lines that trimming
// and loops leave.
func (v view) printed(run inspect.Run) string {
	var output strings.Builder
	for _, piece := range run.Pieces {
		output.WriteString(v.Redactor.Piece(piece))
	}
	var lines []string
	for line := range strings.Lines(v.Redactor.Text(output.String())) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
