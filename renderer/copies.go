package renderer

import (
	"maps"
	"slices"
	"strconv"

	"helm-validate/internal/base/template/gotemplate"
)

// A chart often contains one library chart several times, through its subcharts. Helm parses every copy, although the
// helpers of the last copy replace all the others. Parsing the replaced copies can take a third of a render, so we
// skip them.

// findCopies maps each helper file to the identical file that replaces it, if there is one.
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

// withoutCopies replaces the text of each redundant helper file with a call of the identical file that overrides it,
// so that a template can still include it by its file name. A file is left as it is if it or the overriding file has
// been edited, or is missing from sources because it does not parse.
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
