package inspect

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/trace"
	"helm-validate/renderer"
)

// A Line describes what one line of a file printed in a render.
type Line struct {
	InTemplate bool
	// Unknown is set if Runs is empty although the line may run: a template failed, or the line has only something
	// that is never recorded, such as {{ end }}.
	Unknown bool
	// Prefixes are the paths, in the top chart's values, that .Values can stand for on the line: the empty path in
	// the top chart, or a subchart's name in a subchart. There is at least one.
	Prefixes []fieldpath.Path
	Runs     []Run
}

// A Run is what a template line printed in one execution of its file or helper, including all iterations of a loop.
type Run struct{ Pieces []Piece }

// A Piece is what one text or action printed.
type Piece struct {
	Text    string
	Literal bool
	// Within locates the piece in the output of its own helper, and then in the output of each caller.
	Within []Excerpt
	// Inputs returns the keys that can reach an operand of the action, such as .port. For the operand "", it
	// returns those that can reach the action's output.
	Inputs func(operand string) []fieldpath.Path
}

// An Excerpt is a range of bytes in a text.
type Excerpt struct {
	Text       string
	Start, End int
}

// LineOf traces the release, and returns what one line printed. isFile reports whether a path names the line's file,
// and number is the line's number, counting from 1.
func LineOf(r *renderer.Release, isFile func(path string) bool, number int) (line Line) {
	// A subchart with several aliases has a separate template, for the same file, under each alias.
	lines := map[*gotemplate.Template]renderer.Place{}
	var owners []renderer.Path
	for _, name := range slices.Sorted(maps.Keys(r.Index.Templates)) {
		if t := r.Index.Templates[name]; isFile(t.File.Path) {
			lines[t.Template] = t.File.Line(number)
			if !t.Component.Loaded.Library {
				owners = append(owners, t.Component.Prefix)
			}
		}
	}
	if line.InTemplate = len(lines) > 0; line.InTemplate {
		addRuns(r, &line, lines)
	}
	if line.Prefixes == nil {
		line.Prefixes = owners
	}
	if line.Prefixes == nil {
		line.Prefixes = []renderer.Path{nil}
	}
	return line
}

func addRuns(r *renderer.Release, line *Line, lines map[*gotemplate.Template]renderer.Place) {
	frames, complete := r.Frames(nil)
	for _, name := range slices.Sorted(maps.Keys(frames)) {
		var last *trace.Step
		for step := range frames[name].Steps {
			place, inFile := lines[step.Template]
			if !inFile {
				continue
			}
			piece, onLine := pieceOf(r, step, place)
			if !onLine {
				continue
			} else if last == nil || last.Frame != step.Frame {
				line.Runs = append(line.Runs, Run{})
			}
			run := &line.Runs[len(line.Runs)-1]
			if len(run.Pieces) > 0 && printsNewline(last, step, place) {
				noInputs := func(string) []renderer.Path { return nil }
				run.Pieces = append(run.Pieces, Piece{Text: "\n", Literal: true, Inputs: noInputs})
			}
			run.Pieces, last = append(run.Pieces, piece), step
		}
		prefix := r.Index.Templates[name].Component.Prefix
		isListed := slices.ContainsFunc(line.Prefixes, func(p renderer.Path) bool { return slices.Equal(p, prefix) })
		if last != nil && !isListed {
			line.Prefixes = append(line.Prefixes, prefix)
		}
	}
	// The trace records no step for else, end, define or a comment, so it says nothing about such a line.
	for t, place := range lines {
		line.Unknown = len(line.Runs) == 0 && (!complete || !hasStep(t, place))
	}
}

// printsNewline reports whether a line break is printed between two steps on one template line, as happens
// between the iterations of a loop.
func printsNewline(first, second *trace.Step, line renderer.Place) bool {
	_, firstEnd := first.Bounds()
	secondStart, _ := second.Bounds()
	return first.Literal() && firstEnd > line.End || second.Literal() && secondStart < line.Start ||
		strings.Contains(first.Frame.Output()[first.Start+len(first.Text):second.Start], "\n")
}

// hasStep reports whether a line has an action that runs, or text other than white space.
func hasStep(t *gotemplate.Template, line renderer.Place) bool {
	return slices.ContainsFunc(t.Sites(), func(site gotemplate.Site) bool {
		start, end, touches := partOn(site, line)
		return touches && strings.TrimSpace(t.Text[start:end]) != ""
	})
}

// partOn returns the byte range of a text or action that lies on a line.
func partOn(site gotemplate.Site, line renderer.Place) (start, end int, touches bool) {
	start, end = site.Bounds()
	start, end = max(start, line.Start), min(end, line.End)
	return start, end, start < end
}

func pieceOf(r *renderer.Release, step *trace.Step, line renderer.Place) (_ Piece, onLine bool) {
	start, end, touches := partOn(step.Site, line)
	if !touches {
		return Piece{}, false
	}
	inputs := func(operand string) []renderer.Path { return keysReaching(r, step.Stack(), operand) }
	piece := Piece{Text: step.Text, Literal: step.Literal(), Inputs: inputs}
	if piece.Literal {
		piece.Text = line.File.Text[start:end]
	}
	for s := step; s != nil; s = s.Frame.Caller {
		excerpt := Excerpt{Text: s.Frame.Output(), Start: s.Start, End: s.Start + len(s.Text)}
		piece.Within = append(piece.Within, excerpt)
	}
	return piece, true
}
