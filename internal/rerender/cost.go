package rerender

import (
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/stub"
	"helm-validate/renderer"
)

// Work is the cost of one [renderer.Release.Redo]. It is counted and not timed, so it is the same on every machine.
type Work struct {
	// Parsed is the number of bytes of templates that Helm parses.
	Parsed int
	// Steps counts the texts and actions that run, and Tpls counts those that call tpl.
	Steps, Tpls int
	// SlowCalls counts the calls that generate a key or a hash, in texts that tpl may run. Those are not
	// replaced by stubs.
	SlowCalls int
}

// Measure returns the cost of rendering some templates again. It traces any that have not been traced yet.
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

// slowCallsInTexts counts the calls of slow functions in the values, and in the files that are not templates.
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
