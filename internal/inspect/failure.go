package inspect

import (
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// KeysOf returns the keys that an operand of the failing action, such as .port, can refer to.
func KeysOf(r *renderer.Release, f *renderer.Failure, operand string) (keys []renderer.Path) {
	if f.Stack == nil {
		return nil
	} else if f.TplAction != "" { // in a text passed to tpl, the dot is nearly always the root
		if rest, fromRoot := strings.CutPrefix(strings.TrimPrefix(operand, "$"), ".Values."); fromRoot {
			return []renderer.Path{r.Index.Templates[f.Template].Component.Prefix.Join(chartindex.Dotted(rest))}
		}
		return nil
	}
	return valueKeys(r, f.Stack, operand)
}

// valueKeys returns the keys whose values, and not just their names, flow into an operand of an action.
func valueKeys(r *renderer.Release, stack []gotemplate.Site, operand string) (keys []renderer.Path) {
	for _, input := range r.Index.Inputs(stack, operand, r.Values()) {
		if !input.IsName {
			keys = append(keys, input.Key)
		}
	}
	return keys
}

// FailureInputs returns the keys that the failing expression refers to. For required and fail, and for a text
// that tpl cannot run, it returns all keys that flow into the action.
func FailureInputs(r *renderer.Release, f *renderer.Failure) []chartindex.Input {
	if f.Stack == nil {
		return nil
	}
	if inputs := r.Index.Inputs(f.Stack, f.Expression, r.Values()); inputs != nil {
		return inputs
	}
	return r.Index.Inputs(f.Stack, "", r.Values())
}

// PipesIntoTemplate reports whether the failing action has the form {{ template "a" . | quote }}, which pipes
// the dot into quote, and not the template's output.
func PipesIntoTemplate(f *renderer.Failure) bool {
	node := gotemplate.FirstNode(f.TplAction)
	if f.TplAction == "" && f.Stack != nil {
		node = f.Stack[0].Node
	}
	call, isTemplate := node.(*parse.TemplateNode)
	return isTemplate && call.Pipe != nil && len(call.Pipe.Cmds) > 1 && f.Explanation.Want == gotemplate.Text &&
		slices.Contains([]string{".", "$"}, call.Pipe.Cmds[0].String())
}
