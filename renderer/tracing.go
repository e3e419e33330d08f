package renderer

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/flow"
	"helm-validate/internal/base/parallel"
	"helm-validate/renderer/internal/trace"
)

// A tracedFile is one template, rendered again by its twin.
type tracedFile struct {
	frame     *trace.Frame // nil if it fails
	failure   *Failure
	needs     map[string]bool
	documents []*Document
	// alone is set if other files were skipped, and so could not change the values first.
	alone bool
}

// trace renders the named templates, or all of them for nil, and remembers the result.
// It also returns the texts and actions that ran.
func (r *Release) trace(names []string) (map[string]*tracedFile, map[parse.Node]bool) {
	return r.traceAmong(names, r.traceable())
}

func (r *Release) traceable() map[string]string {
	if r.parseError.Load() != nil {
		return maps.Clone(r.parsable().sources)
	}
	return r.sources()
}

// traceAmong is trace where only some of the chart's files can be included.
func (r *Release) traceAmong(names []string, sources map[string]string) (map[string]*tracedFile, map[parse.Node]bool) {
	wanted := func(name string) bool { return names == nil || slices.Contains(names, name) }
	likely := r.likelyNeeded(sources, wanted)
	files, recorder := r.record(likely, wanted)
	if len(likely) < len(sources) && slices.ContainsFunc(names, func(name string) bool { return files[name] == nil || files[name].frame == nil }) {
		files, recorder = r.record(sources, wanted) // one may include a file by a name that it computes
	}
	for _, file := range files {
		file.alone = names != nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	maps.Copy(r.traced, files)
	return files, recorder.Visited
}

// Survey renders with tracing, and adds to the visits. It leaves out crds/, which no value can
// change. If templates are named, those are all that run or can be included, besides the
// helpers. It is for the command alone.
func (r *Release) Survey(visits flow.Visits, templates ...string) Output {
	if failures := slices.DeleteFunc(r.checkValues(), (*Failure).Warning); len(failures) > 0 {
		return Output{Failures: failures}
	}
	sources := r.traceable()
	maps.DeleteFunc(sources, func(name, _ string) bool {
		return templates != nil && !slices.Contains(templates, name) && !r.chart.templates[name].mayHoldHelpers()
	})
	files, visited := r.traceAmong(templates, sources)
	maps.Copy(visits, visited)
	return r.outputOf(files)
}

func (t *template) mayHoldHelpers() bool {
	trees, _ := t.Trees()
	return t.Partial() || len(trees) > 1 || trees[t.Name] == nil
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

// likelyNeeded spares the parsing of the files that do not run, hold no helper, and are named
// by none of the others.
func (r *Release) likelyNeeded(sources map[string]string, wanted func(template string) bool) map[string]string {
	needed := map[string]string{}
	var texts []string
	for name, text := range sources {
		if t := r.chart.templates[name]; wanted(name) || t.Partial() || (strings.Contains(text, "define") || strings.Contains(text, "block")) && t.mayHoldHelpers() {
			needed[name] = text
			if strings.Contains(text, ".yaml") || strings.Contains(text, ".yml") {
				texts = append(texts, text)
			}
		}
	}
	for name, text := range sources {
		if _, has := needed[name]; !has && slices.ContainsFunc(texts, func(other string) bool { return strings.Contains(other, "/"+path.Base(name)) }) {
			needed[name] = text
		}
	}
	return needed
}

func (r *Release) record(sources map[string]string, wanted func(template string) bool) (map[string]*tracedFile, *trace.Recorder) {
	var names []string
	twins, texts := map[string]*trace.Twin{}, map[string]string{}
	for name, text := range r.withoutCopies(sources) {
		if text == sources[name] {
			names = append(names, name)
		} else {
			texts[name] = text
		}
	}
	for i, twin := range parallel.Map(names, func(name string) *trace.Twin {
		twin, _ := r.chart.templates[name].twin()
		return twin
	}) {
		if twin != nil {
			twins[names[i]], texts[names[i]] = twin, twin.Text
		}
	}
	recorder := trace.NewRecorder(twins, wanted)
	lookup := func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		if answer := recorder.Answer(apiVersion); answer != nil || r.options.Lookup == nil {
			return answer, nil
		}
		return r.options.Lookup(apiVersion, kind, namespace, name)
	}
	files := map[string]*tracedFile{}
	// Each pass goes on after the file that failed, with the values as templates left them.
	for values := fieldpath.Clone(r.Values()).(map[string]any); ; {
		_, err := r.runEngine(texts, values, lookup)
		name, step := recorder.Abandon()
		if err == nil || step == nil {
			break
		}
		files[name] = &tracedFile{failure: r.executionFailure(name, step, err), needs: recorder.Needs[name]}
	}
	for name, frame := range recorder.Finished {
		files[name] = &tracedFile{frame: frame, needs: recorder.Needs[name]}
	}
	return files, recorder
}

func (r *Release) tracedFile(name string) *tracedFile {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	file := r.traced[name]
	if file != nil && file.frame != nil && file.documents == nil {
		file.documents = r.documentsOf(name, file.frame.Output())
		for _, d := range file.documents {
			d.frame = file.frame
		}
	}
	return file
}

// Trace returns, for each document, the same one with a source map. Tracing costs more
// than rendering, so ask once, and only for documents that have something to report.
//
// The result may differ from what was asked for, by random values or since Helm had a
// cluster to look at. It is the document itself where there is nothing to trace, or
// nothing like it comes out.
func Trace(documents []*Document) []*Document {
	names := map[*Release][]string{}
	for _, d := range documents {
		if r := d.release; d.Rendered() && r.tracedFile(d.Template) == nil {
			names[r] = append(names[r], d.Template)
		}
	}
	for r, templates := range names {
		r.trace(templates)
	}
	traced, twins := make([]*Document, len(documents)), map[*Document]*Document{}
	for i, d := range documents {
		if twins[d] == nil {
			twins[d] = d.traced()
		}
		traced[i] = twins[d]
	}
	return traced
}

func (d *Document) traced() *Document {
	r := d.release
	if r == nil || d.file != nil || d.frame != nil {
		return d
	} else if !d.Rendered() {
		return cmp.Or(d.Among(r.verbatim(d.Template)), d)
	}
	file := r.tracedFile(d.Template)
	if file == nil {
		return d
	}
	twin := d.Among(file.documents)
	if file.alone && (twin == nil || !twin.resembles(d)) {
		r.trace(nil)
		twin = d.Among(r.tracedFile(d.Template).documents)
	}
	return cmp.Or(twin, d)
}
