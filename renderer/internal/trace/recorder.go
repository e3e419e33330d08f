package trace

import (
	"strings"
	"sync"
	"text/template"
	"text/template/parse"

	"helm-validate/internal/base/gotemplate"
	"helm-validate/internal/base/once"
)

// A Recorder follows one render. Its methods, and those of Frame, are called by twins.
type Recorder struct {
	twins  map[string]*Twin
	wanted func(template string) bool
	active *Frame
	// squeezed serves the many findings that can stand in one helper's output.
	squeezed once.PerKey[string, squeezed]

	// Finished holds the frame of each file that rendered to its end.
	Finished map[string]*Frame
	// Needs holds, for each file that began to render, the files that it called into.
	Needs map[string]map[string]bool
	// Visited holds every text and action that ran.
	Visited map[parse.Node]bool
}

// A Frame is one execution of a file or a define.
type Frame struct {
	recorder *Recorder
	file     string // that which Helm is rendering
	twin     *Twin
	caller   *Step
	steps    []*Step
	output   strings.Builder

	sifting sync.Once
	writing []*Step
}

// A Step is one execution of a text or an action.
type Step struct {
	gotemplate.Site
	// Start and Text are its part of the frame's output.
	Start int
	Text  string

	frame *Frame
	index int
	calls []*Frame
}

// NewRecorder lets only the wanted files render. All can still be included.
func NewRecorder(twins map[string]*Twin, wanted func(template string) bool) *Recorder {
	return &Recorder{
		twins: twins, wanted: wanted,
		Finished: map[string]*Frame{}, Needs: map[string]map[string]bool{}, Visited: map[parse.Node]bool{},
	}
}

// Answer returns what lookup must return to a twin, or nil if the question is the chart's.
func (r *Recorder) Answer(apiVersion string) map[string]any {
	if apiVersion != recorderAPI {
		return nil
	}
	return map[string]any{"recorder": r}
}

// Enter returns nil for a file that is not to be rendered, or has had its turn.
func (r *Recorder) Enter(template string) *Frame {
	f := &Frame{recorder: r, file: template, twin: r.twins[template]}
	switch {
	case r.active != nil:
		f.file, f.caller = r.active.file, r.active.current()
	case !r.wanted(template) || r.Needs[template] != nil:
		return nil
	default:
		r.Needs[template] = map[string]bool{}
	}
	r.Needs[f.file][template] = true
	r.active = f
	return f
}

// Abandon returns the file and the step at which the render failed, and makes ready for
// another, which goes on with the next file. The step is nil if no template was running.
func (r *Recorder) Abandon() (file string, step *Step) {
	if r.active == nil {
		return "", nil
	}
	file, step = r.active.file, r.active.current()
	r.active = nil
	return file, step
}

// Step notes that a text or an action begins, and prints the text.
func (f *Frame) Step(site int) string {
	step := &Step{Site: f.twin.sites[site], Start: f.output.Len(), frame: f, index: len(f.steps)}
	f.steps = append(f.steps, step)
	f.recorder.Visited[step.Node] = true
	text, isText := step.Node.(*parse.TextNode)
	if !isText {
		return ""
	}
	f.record(string(text.Text))
	return string(text.Text)
}

// TextAndStep is Step for a text, and then for the action after it.
func (f *Frame) TextAndStep(site int) string { return f.Step(site) + f.Step(site+1) }

var printer = template.Must(template.New("").Parse("{{.}}"))

// Print notes what an action is about to print.
func (f *Frame) Print(value any) any {
	text, isText := value.(string)
	if !isText {
		var printed strings.Builder
		_ = printer.Execute(&printed, value) // the engine fails on it next, in the same way
		text = printed.String()
	}
	f.record(text)
	return value
}

// Leave ends the frame.
func (f *Frame) Leave() string {
	if f.caller == nil {
		f.recorder.Finished[f.file], f.recorder.active = f, nil
		return ""
	}
	f.recorder.active = f.caller.frame
	f.caller.calls = append(f.caller.calls, f)
	return ""
}

// Output returns what the frame printed.
func (f *Frame) Output() string { return f.output.String() }

// Caller returns the step that called a helper, or nil for the file that Helm renders.
func (f *Frame) Caller() *Step { return f.caller }

// Frame returns the execution that the step is a part of.
func (s *Step) Frame() *Frame { return s.frame }

func (f *Frame) current() *Step { return f.steps[len(f.steps)-1] }

// noValue is what Helm takes out of the whole output.
const noValue = "<no value>"

func (f *Frame) record(text string) {
	step := f.current()
	step.Text = strings.ReplaceAll(text, noValue, "")
	f.output.WriteString(step.Text)
}

// Stack returns the step, then the include and template calls that led to it.
func (s *Step) Stack() []gotemplate.Site {
	var stack []gotemplate.Site
	for ; s != nil; s = s.frame.caller {
		stack = append(stack, s.Site)
	}
	return stack
}

// Literal reports whether the step is text, not an action.
func (s *Step) Literal() bool { return s.Node.Type() == parse.NodeText }

// Steps yields each step of the frame, and of the frames that it called.
func (f *Frame) Steps(yield func(*Step) bool) {
	for frames := []*Frame{f}; len(frames) > 0; frames = frames[1:] {
		for _, step := range frames[0].steps {
			if !yield(step) {
				return
			}
			frames = append(frames, step.calls...)
		}
	}
}
