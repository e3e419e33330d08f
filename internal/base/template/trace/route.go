package trace

import (
	"bytes"
	"maps"
	"slices"
	"sort"
	"text/template/parse"

	"helm-validate/internal/base/template/gotemplate"
)

// An OutputByte is one byte of the text that a step printed.
type OutputByte struct {
	*Step
	Offset int
}

// SourceOffset returns the byte's offset in the template's literal text. It differs from Offset if Helm
// removed "<no value>" from that text. The step must be Literal.
func (b OutputByte) SourceOffset() (offset int) {
	written, left := b.Node.(*parse.TextNode).Text, b.Offset
	if len(written) == len(b.Text) {
		return b.Offset
	}
	for piece := range bytes.SplitSeq(written, []byte(noValue)) {
		if left < len(piece) {
			break
		}
		left -= len(piece)
		offset += len(piece) + len(noValue)
	}
	return offset + left
}

// Route traces a byte of the frame's output back to its origin. The result starts with the frame's own step,
// continues through each action that passed the byte on, and ends at the text or action that first printed it.
func (f *Frame) Route(offset int) []OutputByte {
	i := sort.Search(len(f.steps), func(i int) bool { return f.steps[i].Start+len(f.steps[i].Text) > offset })
	if i == len(f.steps) {
		return nil
	}
	spot := OutputByte{f.steps[i], offset - f.steps[i].Start}
	var best Match
	var source *Frame
	for _, candidate := range spot.Sources() {
		if match := spot.Align(candidate.Output()); match.Score > best.Score {
			best, source = match, candidate
		}
	}
	if source == nil {
		return []OutputByte{spot}
	}
	return append([]OutputByte{spot}, source.Route(best.Offset)...)
}

// Between returns, in order, the frame's steps that touch a range of its output, including those that printed nothing.
func (f *Frame) Between(start, end int) []*Step {
	from := sort.Search(len(f.steps), func(i int) bool { return f.steps[i].Start+len(f.steps[i].Text) >= start })
	to := sort.Search(len(f.steps), func(i int) bool { return f.steps[i].Start > end })
	return f.steps[from:max(from, to)]
}

// Around returns the steps that printed the output near b, within the given numbers of bytes before and after it.
func (b OutputByte) Around(before, after int) []*Step {
	at := b.Start + b.Offset
	return b.Frame.Between(at-before, at+after)
}

// Sources returns the frames whose output the step may have printed, most likely first: the helpers that the step
// called, and then those whose output reached the step through variables, the dot or arguments.
func (s *Step) Sources() []*Frame {
	var frames []*Frame
	for step, calls := range s.contributors {
		frames = append(frames, step.calls[:calls]...)
		slices.Reverse(frames[len(frames)-calls:])
	}
	return frames
}

// contributors yields s, and then the earlier steps whose results s can read. It also yields how many of each step's
// helper calls s can see. That is all of them, except for a step that called the helper that s is in: there, only the
// calls that had already finished count.
func (s *Step) contributors(yield func(step *Step, calls int) bool) {
	for calls := len(s.calls); yield(s, calls); {
		needed := namesRead(s.Node)
		isNeeded := func(name string) bool { return needed[name] }
		for _, earlier := range slices.Backward(s.Frame.writers()) {
			if earlier.index < s.index && slices.ContainsFunc(namesWritten(earlier.Node), isNeeded) {
				if !yield(earlier, len(earlier.calls)) {
					return
				}
				maps.Copy(needed, namesRead(earlier.Node))
			}
		}
		caller := s.Frame.Caller
		if caller == nil || !needed["."] && !needed["$"] {
			return
		}
		if calls = slices.Index(caller.calls, s.Frame); calls < 0 {
			calls = len(caller.calls)
		}
		s = caller
	}
}

// writers returns the frame's steps that set a variable or the dot.
func (f *Frame) writers() []*Step {
	f.writersOnce.Do(func() {
		f.writerSteps = slices.DeleteFunc(slices.Clone(f.steps), func(s *Step) bool {
			return len(namesWritten(s.Node)) == 0
		})
	})
	return f.writerSteps
}

// UsesFiles reports whether the step may have printed something from .Files.
func (s *Step) UsesFiles() bool {
	for step := range s.contributors {
		if namesRead(step.Node)["Files"] {
			return true
		}
	}
	return false
}

// builtinObjects are Helm's built-in objects. Unlike a variable, they never hold the output of a helper.
var builtinObjects = []string{"Values", "Release", "Chart", "Capabilities", "Template", "Files"}

// namesRead returns the names that an action reads: variables, and "." for the dot. A reference to a
// built-in object, such as $.Values.a, counts as that object's name instead.
func namesRead(node parse.Node) map[string]bool {
	names := map[string]bool{}
	read := func(base string, fields []string) {
		i := slices.IndexFunc(fields, func(field string) bool { return slices.Contains(builtinObjects, field) })
		if i >= 0 {
			base = fields[i]
		}
		names[base] = true
	}
	for _, word := range gotemplate.Words(node) {
		switch word := word.(type) {
		case *parse.DotNode:
			read(".", nil)
		case *parse.FieldNode:
			read(".", word.Ident)
		case *parse.VariableNode:
			read(word.Ident[0], word.Ident[1:])
		}
	}
	return names
}

// mutators are the functions that modify the map given as their first argument.
var mutators = []string{"set", "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite"}

// namesWritten returns the variables that an action declares or modifies, and "." if it sets the dot.
func namesWritten(node parse.Node) []string {
	pipe := gotemplate.Pipe(node)
	if pipe == nil {
		return nil
	}
	var names []string
	for _, variable := range pipe.Decl {
		names = append(names, variable.Ident[0])
	}
	if node.Type() == parse.NodeWith || node.Type() == parse.NodeRange {
		names = append(names, ".")
	}
	for _, command := range pipe.Cmds {
		function, named := command.Args[0].(*parse.IdentifierNode)
		if named && len(command.Args) > 1 && slices.Contains(mutators, function.Ident) {
			names = append(names, command.Args[1].String())
		}
	}
	return names
}

// Calls reports whether the step's own pipeline calls the function with the given name.
func (s *Step) Calls(function string) bool {
	return slices.ContainsFunc(gotemplate.Words(s.Node), func(word parse.Node) bool {
		name, isFunction := word.(*parse.IdentifierNode)
		return isFunction && name.Ident == function
	})
}
