package renderer

import (
	"slices"
	"strings"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/trace"
)

// An Input is a key of the values that flows into an action.
type Input struct {
	Key Path
	// IsName is set if the key's name is printed, not its value.
	IsName bool
	// Printed is what the action printed.
	Printed string
}

// Inputs returns the keys that can have supplied a span of the document's text: those that
// flow, through variables and helpers, into the actions that printed it.
func (d *Document) Inputs(span Span) []Input {
	if d.Frame == nil {
		return nil
	}
	var inputs []Input
	line, _, _ := strings.Cut(d.Text[span.Start:span.End], "\n")
	// The further in a step is, the fewer keys flow into it.
	for _, spot := range slices.Backward(d.route(span.Start)) {
		for _, step := range spot.Around(0, len(line)) {
			inputs = append(inputs, d.release.stepInputs(step)...)
		}
		if len(inputs) > 0 || spot.Literal() && spot.Offset+len(line) <= len(spot.Text) {
			break
		}
	}
	return inputs
}

func (r *Release) stepInputs(step *trace.Step) []Input {
	if step.Literal() {
		return nil
	}
	inputs := r.InputsOf(step.Stack(), "")
	for i := range inputs {
		inputs[i].Printed = step.Text
	}
	return inputs
}

func (r *Release) InputsOf(stack []gotemplate.Site, operand string) []Input {
	var inputs []Input
	for _, input := range r.Index.AnalysisFor(stack).Inputs(stack, operand) {
		for _, key := range input.Key.Expand(r.Values()) {
			inputs = append(inputs, Input{Key: key, IsName: input.IsName})
		}
	}
	return inputs
}
