package renderer

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/chartindex"
)

// placeInTplText finds the value or the file in which a failing action is written. The
// engine only quotes the text, which may have come through toYaml or from another tpl.
func (r *Release) placeInTplText(f *Failure, text, action string) {
	f.TplAction = action
	inputs := r.InputsOf(f.Stack, "")
	best := 0
	consider := func(candidate string, isInput bool) bool {
		score := 1
		if candidate == text {
			score++
		} else if !strings.Contains(candidate, action) {
			return false
		}
		if isInput {
			score += 2
		}
		better := score > best
		best = max(best, score)
		return better
	}
	for key, value := range fieldpath.Walk(r.Values()) {
		if written, isText := value.(string); isText && strings.Contains(written, "{{") &&
			consider(written, slices.ContainsFunc(inputs, func(in Input) bool { return key.Within(in.Key) })) {
			f.Key = key
		}
	}
	call, files := f.Origin, r.Index.Templates[f.Template].Component.Files
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		if at := strings.Index(file.Text, action); at >= 0 && chartindex.MayGoToTpl(name) && consider(file.Text, strings.Contains(call.Text(), name)) {
			f.Key, f.Origin = nil, Origin{Place: file.Range(at, at+len(action)), Callers: append([]Place{call.Place}, call.Callers...)}
		}
	}
}
