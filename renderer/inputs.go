package renderer

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/renderer/internal/trace"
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
	if d.frame == nil {
		return nil
	}
	var inputs []Input
	line, _, _ := strings.Cut(d.Text[span.Start:span.End], "\n")
	// The further in a step is, the fewer keys flow into it.
	for _, spot := range slices.Backward(d.route(span.Start)) {
		for _, step := range spot.Around(0, len(line)) {
			inputs = append(inputs, d.release.inputsOf(step)...)
		}
		if len(inputs) > 0 || spot.Literal() && spot.Offset+len(line) <= len(spot.Text) {
			break
		}
	}
	return inputs
}

func (r *Release) inputsOf(step *trace.Step) []Input {
	if step.Literal() {
		return nil
	}
	inputs := r.inputs(step.Stack(), "")
	for i := range inputs {
		inputs[i].Printed = step.Text
	}
	return inputs
}

// Inputs returns the keys that the failing expression stands for. For required and fail,
// and for a text that tpl cannot run, they are those that flow into the action.
func (r *Release) Inputs(f *Failure) []Input {
	if f.stack == nil {
		return nil
	}
	if inputs := r.inputs(f.stack, f.Expression); inputs != nil {
		return inputs
	}
	return r.inputs(f.stack, "")
}

// DotMoved reports whether the dot of the failing action is anything but the chart's root.
func (r *Release) DotMoved(f *Failure) bool {
	return f.stack != nil && !r.chart.analyse(f.stack).AtRoot(f.stack)
}

func (c *Chart) newAnalysis() *flow.Analysis { return c.blankAnalysis().Fork() }

// analyse follows the values through the file at the bottom of a stack.
func (c *Chart) analyse(stack []gotemplate.Site) *flow.Analysis {
	return c.analysisOf(c.templates[stack[len(stack)-1].Template.Name])
}

// analysisOf does not depend on what the values are, so all releases of the chart share it.
func (c *Chart) analysisOf(t *template) *flow.Analysis {
	analysis, _ := c.analyses.Do(t.Name, func() (*flow.Analysis, error) {
		analysis := c.newAnalysis()
		analysis.Remember = true
		analysis.Run(t.unit.Chart, t.Template)
		return analysis, nil
	})
	return analysis
}

func (r *Release) inputs(stack []gotemplate.Site, operand string) []Input {
	var inputs []Input
	for _, input := range r.chart.analyse(stack).Inputs(stack, operand) {
		for _, key := range input.Key.Expand(r.Values()) {
			inputs = append(inputs, Input{Key: key, IsName: input.IsName})
		}
	}
	return inputs
}

// Helpers returns the names that templates can include.
func (r *Release) Helpers() []string { return slices.Sorted(r.chart.newAnalysis().Defined) }

// follow takes values through all templates, and through each text in the values or
// the chart's files that may be given to tpl.
func (c *Chart) follow(analysis *flow.Analysis, values map[string]any) {
	var texts []string
	for _, value := range fieldpath.Walk(values) {
		texts = append(texts, fieldpath.As[string](value))
	}
	for u := range c.top.units {
		for _, value := range fieldpath.Walk(u.loaded.Defaults) {
			texts = append(texts, fieldpath.As[string](value))
		}
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return !strings.Contains(text, "{{") })
	for u := range c.top.units {
		for _, t := range u.Templates {
			if !t.Partial() {
				analysis.Run(u.Chart, t)
			}
		}
		own := slices.Clone(texts)
		for name, file := range u.files {
			if !strings.HasPrefix(name, "templates/") && !strings.HasSuffix(name, ".md") && name != "values.yaml" {
				own = append(own, file.Text)
			}
		}
		for _, text := range own {
			if strings.Contains(text, "{{") && !u.loaded.Library {
				analysis.Run(u.Chart, gotemplate.New("tpl", text))
			}
		}
	}
}
