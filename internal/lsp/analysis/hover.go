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
func (q *inquiry) views(ctx context.Context, line int) (views []view, err error) {
	plan, err := q.plan(q.files)
	if err != nil {
		return nil, err
	}
	charts := slices.DeleteFunc(plan.Jobs, func(job jobs.Job) bool { return job.Input.Chart == "" })
	for _, job := range charts[:min(len(charts), maxPreviews)] {
		v, err := engine.WithPreview(ctx, job.Job, plan.session.Env, func(preview engine.Preview) view {
			isOpenFile := func(path string) bool { return q.sources.refersTo(path, q.File) }
			return view{preview, job.Name(), q.Workspace, inspect.LineOf(preview.Release, isOpenFile, line)}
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
func (q *inquiry) cursor() (line int, at operand) {
	file := q.sources.named(q.File)
	offset := file.offset(q.Position)
	line, _ = renderer.Place{File: file.File, Start: offset}.Position()
	return line, operandAt(file.Text, offset)
}

func (q *inquiry) hover(ctx context.Context) error {
	line, at := q.cursor()
	if at.text == "" && !IsTemplate(q.File) {
		return nil
	}
	views, err := q.views(ctx, line)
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
	q.answer.Sections = sections
	return err
}

func (q *inquiry) define(ctx context.Context) error {
	line, at := q.cursor()
	if at.text == "" {
		return nil
	}
	views, err := q.views(ctx, line)
	for _, v := range views {
		for _, key := range v.keys(at) {
			place, exists := q.sources.place(v.whereSet(key))
			if exists && !slices.Contains(q.answer.Definitions, place) {
				q.answer.Definitions = append(q.answer.Definitions, place)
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
