package inspect

import "helm-validate/internal/base/fieldpath"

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
