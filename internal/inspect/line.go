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

// A Line is what became of one line of a file in a render.
type Line struct {
	InTemplate bool
	// Unknown is set if the line did not run, and a template that fails may be the reason.
	Unknown bool
	// Prefixes are the keys that .Values can stand for on the line. There is at least one.
	Prefixes []fieldpath.Path
	Runs     []Run
}

// A Run is the line's part in one execution of its file or helper, with all rounds of a loop.
type Run struct{ Pieces []Piece }

// A Piece is what one text or action printed.
type Piece struct {
	Text    string
	Literal bool
	// Within places it in the output of its own helper, and of each caller up to the file.
	Within []Excerpt
	// Inputs returns the keys that can reach an operand of the action, such as .port, or
	// for "" its output.
	Inputs func(operand string) []fieldpath.Path
}

// An Excerpt is a range of bytes in a text.
type Excerpt struct {
	Text       string
	Start, End int
}

// LineOf traces the release, and returns what a line prints, counted from 1. The test picks
// its file by the path.
func LineOf(r *renderer.Release, isFile func(path string) bool, number int) (line Line) {
	// A file is several templates if its chart has several aliases.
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
			} else if last == nil || last.Frame() != step.Frame() {
				line.Runs = append(line.Runs, Run{})
			}
			run := &line.Runs[len(line.Runs)-1]
			if len(run.Pieces) > 0 && printsNewline(last, step, place) {
				run.Pieces = append(run.Pieces, Piece{Text: "\n", Literal: true, Inputs: func(string) []renderer.Path { return nil }})
			}
			run.Pieces, last = append(run.Pieces, piece), step
		}
		prefix := r.Index.Templates[name].Component.Prefix
		if last != nil && !slices.ContainsFunc(line.Prefixes, func(other renderer.Path) bool { return slices.Equal(other, prefix) }) {
			line.Prefixes = append(line.Prefixes, prefix)
		}
	}
	// An else, an end, a define and a comment are no steps.
	for t, place := range lines {
		line.Unknown = len(line.Runs) == 0 && (!complete || !hasStep(t, place))
	}
}

// printsNewline reports whether the output goes on to another line between the parts that
// two steps have on a line, as between the rounds of a loop.
func printsNewline(first, second *trace.Step, line renderer.Place) bool {
	_, firstEnd := first.Bounds()
	secondStart, _ := second.Bounds()
	return first.Literal() && firstEnd > line.End || second.Literal() && secondStart < line.Start ||
		strings.Contains(first.Frame().Output()[first.Start+len(first.Text):second.Start], "\n")
}

// hasStep reports whether a line has an action that runs, or text other than white space.
func hasStep(t *gotemplate.Template, line renderer.Place) bool {
	return slices.ContainsFunc(t.Sites(), func(site gotemplate.Site) bool {
		start, end, touches := partOn(site, line)
		return touches && strings.TrimSpace(t.Text[start:end]) != ""
	})
}

// partOn returns the bytes that a text or an action has on a line.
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
	for s := step; s != nil; s = s.Frame().Caller() {
		piece.Within = append(piece.Within, Excerpt{Text: s.Frame().Output(), Start: s.Start, End: s.Start + len(s.Text)})
	}
	return piece, true
}
