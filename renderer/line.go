package renderer

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/inspect"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/renderer/internal/trace"
)

// Line traces the release, and returns what a line prints, counted from 1. The test picks
// its file by the path. It is for the command alone.
func (r *Release) Line(isFile func(path string) bool, number int) (line inspect.Line) {
	// A file is several templates if its chart has several aliases.
	lines := map[*gotemplate.Template]Place{}
	var owners []Path
	for _, name := range slices.Sorted(maps.Keys(r.chart.templates)) {
		if t := r.chart.templates[name]; isFile(t.file.Path) {
			lines[t.Template] = t.file.Line(number)
			if !t.unit.loaded.Library {
				owners = append(owners, t.unit.Prefix)
			}
		}
	}
	if line.InTemplate = len(lines) > 0; line.InTemplate {
		r.addRuns(&line, lines)
	}
	if line.Prefixes == nil {
		line.Prefixes = owners
	}
	if line.Prefixes == nil {
		line.Prefixes = []Path{nil}
	}
	return line
}

func (r *Release) addRuns(line *inspect.Line, lines map[*gotemplate.Template]Place) {
	files, _ := r.trace(nil)
	failed := len(files) == 0 || r.parseError.Load() != nil
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if files[name].frame == nil {
			failed = true
			continue
		}
		var last *trace.Step
		for step := range files[name].frame.Steps {
			place, inFile := lines[step.Template]
			if !inFile {
				continue
			}
			piece, onLine := r.pieceOf(step, place)
			if !onLine {
				continue
			} else if last == nil || last.Frame() != step.Frame() {
				line.Runs = append(line.Runs, inspect.Run{})
			}
			run := &line.Runs[len(line.Runs)-1]
			if len(run.Pieces) > 0 && printsNewline(last, step, place) {
				run.Pieces = append(run.Pieces, inspect.Piece{Text: "\n", Literal: true, Inputs: func(string) []Path { return nil }})
			}
			run.Pieces, last = append(run.Pieces, piece), step
		}
		prefix := r.chart.templates[name].unit.Prefix
		if last != nil && !slices.ContainsFunc(line.Prefixes, func(other Path) bool { return slices.Equal(other, prefix) }) {
			line.Prefixes = append(line.Prefixes, prefix)
		}
	}
	// An else, an end, a define and a comment are no steps.
	for t, place := range lines {
		line.Unknown = len(line.Runs) == 0 && (failed || !hasStep(t, place))
	}
}

// printsNewline reports whether the output goes on to another line between the parts that
// two steps have on a line, as between the rounds of a loop.
func printsNewline(first, second *trace.Step, line Place) bool {
	_, firstEnd := first.Bounds()
	secondStart, _ := second.Bounds()
	return first.Literal() && firstEnd > line.End || second.Literal() && secondStart < line.Start ||
		strings.Contains(first.Frame().Output()[first.Start+len(first.Text):second.Start], "\n")
}

// hasStep reports whether a line has an action that runs, or text other than white space.
func hasStep(t *gotemplate.Template, line Place) bool {
	twin, err := trace.Instrument(t)
	return err == nil && slices.ContainsFunc(twin.Sites(), func(site gotemplate.Site) bool {
		start, end, touches := partOn(site, line)
		return touches && strings.TrimSpace(t.Text[start:end]) != ""
	})
}

// partOn returns the bytes that a text or an action has on a line.
func partOn(site gotemplate.Site, line Place) (start, end int, touches bool) {
	start, end = site.Bounds()
	start, end = max(start, line.Start), min(end, line.End)
	return start, end, start < end
}

func (r *Release) pieceOf(step *trace.Step, line Place) (_ inspect.Piece, onLine bool) {
	start, end, touches := partOn(step.Site, line)
	if !touches {
		return inspect.Piece{}, false
	}
	inputs := func(operand string) []Path { return r.keysReaching(step.Stack(), operand) }
	piece := inspect.Piece{Text: step.Text, Literal: step.Literal(), Inputs: inputs}
	if piece.Literal {
		piece.Text = line.File.Text[start:end]
	}
	for s := step; s != nil; s = s.Frame().Caller() {
		piece.Within = append(piece.Within, inspect.Excerpt{Text: s.Frame().Output(), Start: s.Start, End: s.Start + len(s.Text)})
	}
	return piece, true
}
