package renderer

import (
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
)

// placeInTplText finds the value or the file in which a failing action is written. The
// engine only quotes the text, which may have come through toYaml or from another tpl.
func (r *Release) placeInTplText(f *Failure, text, action string) {
	f.TplAction = action
	inputs := r.inputs(f.stack, "")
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
	call, files := f.Origin, r.chart.templates[f.Template].unit.files
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		if at := strings.Index(file.Text, action); at >= 0 && mayGoToTpl(name) && consider(file.Text, strings.Contains(call.Text(), name)) {
			f.Key, f.Origin = nil, Origin{Place: Place{file, at, at + len(action)}, Callers: append([]Place{call.Place}, call.Callers...)}
		}
	}
}

// mayGoToTpl takes the name of a file in its chart.
func mayGoToTpl(name string) bool {
	return name != "values.yaml" && name != schemaFile && !strings.HasSuffix(name, ".md") && !strings.HasPrefix(name, "templates/")
}

// firstNode parses one action, which may open a block. It returns nil if that takes more of its text.
func firstNode(action string) parse.Node {
	for _, text := range []string{action, action + "{{end}}"} {
		if trees, _ := gotemplate.New("", text).Trees(); trees[""] != nil && len(trees[""].Root.Nodes) > 0 {
			return trees[""].Root.Nodes[0]
		}
	}
	return nil
}
