package renderer

import (
	"maps"
	"slices"
	"strconv"

	"helm-validate/internal/base/template/gotemplate"
)

// A chart often has one library several times, through its subcharts. Helm parses each copy,
// although the helpers of the last replace all the others, and that can be a third of a render.

func (r *Release) findCopies() map[string]string {
	var partials []*gotemplate.Template
	for _, t := range r.Index.Templates {
		if t.Partial() && r.Enabled[t.Component.Path] {
			partials = append(partials, t.Template)
		}
	}
	gotemplate.InHelmOrder(partials)
	copies, last := map[string]string{}, map[string]string{}
	for _, t := range slices.Backward(partials) {
		if name, repeated := last[t.Text]; repeated {
			copies[t.Name] = name
		} else {
			last[t.Text] = t.Name
		}
	}
	return copies
}

// withoutCopies leaves of each copy only a call of the file in force, for a template that
// includes it by its name. A copy stays if a trial has edited either file, or one does not parse.
func (r *Release) withoutCopies(sources map[string]string) map[string]string {
	if len(r.copies()) == 0 {
		return sources
	}
	isAsLoaded := func(name string) bool {
		text, present := sources[name]
		return present && text == r.Index.Templates[name].Text
	}
	fewer := maps.Clone(sources)
	for name, effective := range r.copies() {
		if isAsLoaded(name) && isAsLoaded(effective) {
			fewer[name] = "{{template " + strconv.Quote(effective) + " .}}"
		}
	}
	return fewer
}
