package rerender

import (
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/stub"
	"helm-validate/renderer"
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

// Measure traces those of the templates that have not been traced yet.
func Measure(r *renderer.Release, templates ...string) (work Work) {
	templates = append([]string{}, templates...) // nil would mean all templates
	frames, _ := r.Frames(templates)
	for _, frame := range frames {
		for step := range frame.Steps {
			if work.Steps++; step.Calls("tpl") {
				work.Tpls++
			}
		}
	}
	for _, text := range r.Sources(templates) {
		work.Parsed += len(text)
	}
	if work.Tpls > 0 {
		work.SlowCalls = slowCallsInTexts(r)
	}
	return work
}

// slowCallsInTexts counts those in the values and in the files that are not templates.
func slowCallsInTexts(r *renderer.Release) (count int) {
	for _, value := range fieldpath.Walk(r.Values()) {
		count += len(stub.SlowCalls(fieldpath.As[string](value)))
	}
	for u := range r.Index.Top.All {
		for name, file := range u.Files {
			if r.Index.Templates[u.Path+"/"+name] == nil && name != "values.yaml" && name != "README.md" {
				count += len(stub.SlowCalls(file.Text))
			}
		}
	}
	return count
}
