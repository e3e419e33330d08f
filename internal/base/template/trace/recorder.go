package trace

import (
	"strings"
	"sync"
	"text/template"
	"text/template/parse"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/template/gotemplate"
)

// A Recorder records one render. The instrumented templates call its methods, and those of Frame.
type Recorder struct {
	instrumented map[string]*Instrumented
	wanted       func(template string) bool
	active       *Frame
	// squeezed caches the results of squeeze, because many findings can be in the output of one helper.
	squeezed once.PerKey[string, squeezed]

	// Finished holds the frame of each file that rendered to its end.
	Finished map[string]*Frame
	// Needs maps each file that began to render to the files that it used: itself, and those that define the
	// helpers that it called.
	Needs map[string]map[string]bool
	// Visited holds every text and action that ran.
	Visited map[parse.Node]bool
}

// A Frame is one execution of a template file or a helper.
type Frame struct {
	recorder  *Recorder
	file      string // the file that Helm is rendering, which for a helper is the outermost caller
	rewritten *Instrumented
	Caller    *Step // the step that called a helper; nil for the file that Helm renders
	steps     []*Step
	output    strings.Builder

	writersOnce sync.Once
	writerSteps []*Step // cached result of the writers method
}

// A Step is one execution of a text or an action.
type Step struct {
	gotemplate.Site
	// Text is what the step printed, and Start is the offset of that text in the frame's output.
	Start int
	Text  string

	Frame *Frame // the frame that the step belongs to
	index int
	calls []*Frame
}

// NewRecorder returns a Recorder for the instrumented templates, given by name. Only the files for which wanted returns
// true are rendered, but any file can be included.
func NewRecorder(instrumented map[string]*Instrumented, wanted func(template string) bool) *Recorder {
	return &Recorder{
		instrumented: instrumented, wanted: wanted,
		Finished: map[string]*Frame{}, Needs: map[string]map[string]bool{}, Visited: map[parse.Node]bool{},
	}
}

// Lookup returns the result of an instrumented template's lookup call, or nil if the lookup is the chart's own.
func (r *Recorder) Lookup(apiVersion string) map[string]any {
	if apiVersion != recorderAPI {
		return nil
	}
	return map[string]any{"recorder": r}
}

// Enter starts a frame for a file or one of its helpers. It returns nil, which makes the template
// print nothing, for a file that is not wanted or has already been rendered.
func (r *Recorder) Enter(template string) *Frame {
	f := &Frame{recorder: r, file: template, rewritten: r.instrumented[template]}
	switch {
	case r.active != nil:
		f.file, f.Caller = r.active.file, r.active.current()
	case !r.wanted(template) || r.Needs[template] != nil:
		return nil
	default:
		r.Needs[template] = map[string]bool{}
	}
	r.Needs[f.file][template] = true
	r.active = f
	return f
}

// Abandon returns the file and step at which the render failed. It resets the Recorder, so that
// another render can continue with the next file. The step is nil if no template was running.
func (r *Recorder) Abandon() (file string, step *Step) {
	if r.active == nil {
		return "", nil
	}
	file, step = r.active.file, r.active.current()
	r.active = nil
	return file, step
}

// Step records the start of the site with the given index. For a text, it returns that text, to be printed.
func (f *Frame) Step(site int) string {
	step := &Step{Site: f.rewritten.sites[site], Start: f.output.Len(), Frame: f, index: len(f.steps)}
	f.steps = append(f.steps, step)
	f.recorder.Visited[step.Node] = true
	text, isText := step.Node.(*parse.TextNode)
	if !isText {
		return ""
	}
	f.record(string(text.Text))
	return string(text.Text)
}

// TextAndStep calls Step for a text, and then for the action after that text.
func (f *Frame) TextAndStep(site int) string { return f.Step(site) + f.Step(site+1) }

var printer = template.Must(template.New("").Parse("{{.}}"))

// Print records the value that an action is about to print, and returns it.
func (f *Frame) Print(value any) any {
	text, isText := value.(string)
	if !isText {
		var printed strings.Builder
		_ = printer.Execute(&printed, value) // if this fails, the engine is about to fail in the same way
		text = printed.String()
	}
	f.record(text)
	return value
}

// Leave ends the frame.
func (f *Frame) Leave() string {
	if f.Caller == nil {
		f.recorder.Finished[f.file] = f
		f.recorder.active = nil
		return ""
	}
	f.recorder.active = f.Caller.Frame
	f.Caller.calls = append(f.Caller.calls, f)
	return ""
}

// Output returns what the frame printed.
func (f *Frame) Output() string { return f.output.String() }

func (f *Frame) current() *Step { return f.steps[len(f.steps)-1] }

// noValue is what text/template prints for a missing value. Helm removes it from the output.
const noValue = "<no value>"

func (f *Frame) record(text string) {
	step := f.current()
	step.Text = strings.ReplaceAll(text, noValue, "")
	f.output.WriteString(step.Text)
}

// Stack returns the step's site, followed by the include and template calls that led to it.
func (s *Step) Stack() []gotemplate.Site {
	var stack []gotemplate.Site
	for ; s != nil; s = s.Frame.Caller {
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
