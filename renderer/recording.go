package renderer

import (
	"maps"
	"path"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/trace"
)

// A recording is the result of rendering instrumented templates.
type recording struct {
	files   map[string]*tracedFile
	visited map[parse.Node]bool // the texts and actions that ran
}

// record renders the instrumented versions of some templates, which must be in Helm's order. It continues
// after a template fails. sourcesFor returns the files that the engine needs for one batch of templates.
//
// A failure ends the engine's run, and the next run parses all its files again. To limit that cost, from the second
// failure on, a batch is at most twice as long as the part of the previous batch that ran.
func (r *Release) record(
	waiting []*gotemplate.Template, sourcesFor func(batch []*gotemplate.Template) map[string]string,
) recording {
	var batch map[string]int // each template's position in the batch, from 1
	instrumented := map[string]*trace.Instrumented{}
	recorder := trace.NewRecorder(instrumented, func(name string) bool { return batch[name] > 0 })
	lookup := r.lookupAfter(recorder.Lookup)
	files := map[string]*tracedFile{}
	values := clone(r.Values()) // changes that templates make carry over between batches
	for size := len(waiting); len(waiting) > 0; {
		done := min(size, len(waiting))
		batch = map[string]int{}
		for i, t := range waiting[:done] {
			batch[t.Name] = i + 1
		}
		if _, err := r.runEngine(r.instrument(sourcesFor(waiting[:done]), instrumented), values, lookup); err != nil {
			name, step := recorder.Abandon()
			if step == nil {
				break
			}
			files[name] = &tracedFile{failure: r.executionFailure(name, step, err), needs: recorder.Needs[name]}
			done = batch[name]
		}
		if waiting = waiting[done:]; len(files) > 1 {
			size = 2 * done
		}
	}
	for name, frame := range recorder.Finished {
		files[name] = &tracedFile{frame: frame, needs: recorder.Needs[name]}
	}
	return recording{files, recorder.Visited}
}

// instrument returns the instrumented texts of the sources, and adds the instrumented templates to known.
func (r *Release) instrument(sources map[string]string, known map[string]*trace.Instrumented) map[string]string {
	var names []string
	texts := map[string]string{}
	for name, text := range r.withoutCopies(sources) {
		if text == sources[name] {
			names = append(names, name)
		} else {
			texts[name] = text
		}
	}
	for i, rewritten := range parallel.Map(names, func(name string) *trace.Instrumented {
		rewritten, _ := r.Index.Templates[name].Instrumented()
		return rewritten
	}) {
		if rewritten != nil {
			known[names[i]], texts[names[i]] = rewritten, rewritten.Text
		}
	}
	return texts
}

// likelyNeeded returns the sources that the running templates probably need. To save parsing, it omits files
// that do not run, define no helper, and are not named by any of the others.
func (r *Release) likelyNeeded(sources map[string]string, running []*gotemplate.Template) map[string]string {
	needed := maps.Clone(sources)
	maps.DeleteFunc(needed, func(name, _ string) bool { return !r.Index.Templates[name].MayHoldHelpers() })
	for _, t := range running {
		needed[t.Name] = sources[t.Name]
	}
	named := map[string]bool{}
	for _, text := range needed {
		for _, extension := range []string{".yaml", ".yml"} {
			for before := range strings.SplitAfterSeq(text, extension) {
				named[before[strings.LastIndex(before, "/")+1:]] = true
			}
		}
	}
	for name, text := range sources {
		if named[path.Base(name)] {
			needed[name] = text
		}
	}
	return needed
}

// failedToInclude reports whether a template failed to include a file that is among the sources, which means that
// the file was omitted from its batch.
func (r recording) failedToInclude(sources map[string]string) bool {
	for _, file := range r.files {
		if f := file.failure; f != nil && f.Explanation.Class == gotemplate.UnknownHelper {
			if _, exists := sources[f.Explanation.Name]; exists {
				return true
			}
		}
	}
	return false
}
