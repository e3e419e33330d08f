package renderer

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
)

// Work is what a [Release.Redo] of some templates does. It is counted and not timed, so it
// is the same on every machine.
type Work struct {
	// Parsed is in bytes of templates.
	Parsed int
	// Steps are the texts and actions that run, and Tpls those of them that call tpl.
	Steps, Tpls int
	// SlowCalls are those that make a key or a hash, in texts that tpl may run.
	SlowCalls int
}

// Work traces those of the templates that have not been traced yet.
func (r *Release) Work(templates ...string) (work Work) {
	untraced := slices.DeleteFunc(slices.Clone(templates), func(name string) bool { return r.tracedFile(name) != nil })
	if len(untraced) > 0 {
		r.trace(untraced)
	}
	for name := range r.needed(templates) {
		file := r.tracedFile(name)
		if file == nil || file.frame == nil {
			continue
		}
		for step := range file.frame.Steps {
			if work.Steps++; step.Calls("tpl") {
				work.Tpls++
			}
		}
	}
	for _, text := range r.sourcesFor(templates, nil) {
		work.Parsed += len(text)
	}
	if work.Tpls > 0 {
		work.SlowCalls = r.slowCallsInTexts()
	}
	return work
}

// slowCallsInTexts counts those in the values and in the files that are not templates.
func (r *Release) slowCallsInTexts() (count int) {
	for _, value := range fieldpath.Walk(r.Values()) {
		count += len(slowCalls(fieldpath.As[string](value)))
	}
	for u := range r.chart.top.units {
		for name, file := range u.files {
			if r.chart.templates[u.Path+"/"+name] == nil && name != "values.yaml" && name != "README.md" {
				count += len(slowCalls(file.Text))
			}
		}
	}
	return count
}
