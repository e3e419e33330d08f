package renderer

import (
	"cmp"
	"maps"
	"slices"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/trace"
)

// A tracedFile is the result of rendering the instrumented version of one template: a copy that records which text
// or action prints each byte.
type tracedFile struct {
	frame     *trace.Frame // nil if the template fails
	failure   *Failure
	needs     map[string]bool // the files that the template used, including itself
	documents []*Document
	// partial is set if other templates were skipped. The output may then differ from that of a full render, because
	// the skipped templates could have modified the values.
	partial bool
}

// trace renders the named templates with instrumentation, or all of them if names is nil, and caches the
// result.
func (r *Release) trace(names []string) map[string]*tracedFile {
	return r.traceAmong(names, r.parsableSources()).files
}

// parsableSources returns the texts of the enabled templates, without those that are known not to parse.
func (r *Release) parsableSources() map[string]string {
	if r.parseError.Load() != nil {
		return maps.Clone(r.parsable().sources)
	}
	return r.sources()
}

// traceAmong is like trace, but only the given sources can run or be included.
func (r *Release) traceAmong(names []string, sources map[string]string) recording {
	var wanted []*gotemplate.Template
	for name := range sources {
		if t := r.Index.Templates[name]; !t.Partial() && (names == nil || slices.Contains(names, name)) {
			wanted = append(wanted, t.Template)
		}
	}
	gotemplate.InHelmOrder(wanted)
	recorded := r.record(wanted, func(batch []*gotemplate.Template) map[string]string {
		return r.likelyNeeded(sources, batch)
	})
	if recorded.failedToInclude(sources) { // a template may include a file by a name that it computes
		recorded = r.record(wanted, func([]*gotemplate.Template) map[string]string { return sources })
	}
	for _, file := range recorded.files {
		file.partial = names != nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	maps.Copy(r.traced, recorded.files)
	return recorded
}

// Survey renders the release, and adds each text and action that ran to visits, so that the caller can tell which
// branches were taken. The output omits crds/, which values cannot change. If templates are named, only those and the
// helpers can run or be included.
func (r *Release) Survey(visits flow.Visits, templates ...string) Output {
	if failures := slices.DeleteFunc(r.checkValues(), (*Failure).Warning); len(failures) > 0 {
		return Output{Failures: failures}
	}
	sources := r.parsableSources()
	maps.DeleteFunc(sources, func(name, _ string) bool {
		return templates != nil && !slices.Contains(templates, name) && !r.Index.Templates[name].MayHoldHelpers()
	})
	recorded := r.traceAmong(templates, sources)
	maps.Copy(visits, recorded.visited)
	return r.outputOf(recorded.files)
}

func (r *Release) outputOf(files map[string]*tracedFile) (output Output) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if failure := files[name].failure; failure != nil {
			output.Failures = append(output.Failures, failure)
		} else {
			output.Documents = append(output.Documents, r.tracedFile(name).documents...)
		}
	}
	return output
}

// tracedFile returns the cached trace of a template, or nil. It splits the output into documents on first use.
func (r *Release) tracedFile(name string) *tracedFile {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	file := r.traced[name]
	if file != nil && file.frame != nil && file.documents == nil {
		file.documents = r.documentsOf(name, file.frame.Output())
		for _, d := range file.documents {
			d.Frame = file.frame
		}
	}
	return file
}

// Trace returns a copy of each document, with a record of which template text or action printed each byte.
// [Document.Origin] and [Document.Inputs] need that record. Tracing costs more than rendering, so call it once, and
// only for documents that have something to report.
//
// Tracing renders again, so a copy may differ from its original if the chart has random values, or if Helm
// could look up objects in a cluster. Trace returns the original if there is nothing to trace, or if the new
// render has no matching document.
func Trace(documents []*Document) []*Document {
	names := map[*Release][]string{}
	for _, d := range documents {
		if r := d.release; d.Rendered() && r.tracedFile(d.Template) == nil {
			names[r] = append(names[r], d.Template)
		}
	}
	parallel.Map(slices.Collect(maps.Keys(names)), func(r *Release) map[string]*tracedFile {
		if r.Options.Background != nil {
			r.Options.Background(func() { r.Index.Warm(names[r]) })
		}
		return r.trace(names[r])
	})
	traced, done := make([]*Document, len(documents)), map[*Document]*Document{}
	for i, d := range documents {
		if done[d] == nil {
			done[d] = d.traced()
		}
		traced[i] = done[d]
	}
	return traced
}

func (d *Document) traced() *Document {
	r := d.release
	if r == nil || d.file != nil || d.Frame != nil {
		return d
	} else if !d.Rendered() {
		return cmp.Or(d.Among(r.readStatic(d.Template)), d)
	}
	file := r.tracedFile(d.Template)
	if file == nil {
		return d
	}
	match := d.Among(file.documents)
	if file.partial && (match == nil || !match.resembles(d)) {
		r.trace(nil)
		match = d.Among(r.tracedFile(d.Template).documents)
	}
	return cmp.Or(match, d)
}

// Frames traces some templates, or all of them if templates is nil. It returns the recordings of those
// templates and of the files that they include, and reports whether every one of them rendered.
func (r *Release) Frames(templates []string) (frames map[string]*trace.Frame, complete bool) {
	untraced := slices.DeleteFunc(slices.Clone(templates), func(name string) bool { return r.tracedFile(name) != nil })
	if templates == nil {
		templates = slices.Collect(maps.Keys(r.trace(nil)))
	} else if len(untraced) > 0 {
		r.trace(untraced)
	}
	frames = map[string]*trace.Frame{}
	for name := range r.needed(templates) {
		if file := r.tracedFile(name); file != nil && file.frame != nil {
			frames[name] = file.frame
		}
	}
	failed := slices.ContainsFunc(templates, func(name string) bool { return frames[name] == nil })
	return frames, len(templates) > 0 && !failed && r.parseError.Load() == nil
}
