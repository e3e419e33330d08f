package inspect

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/trace"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// An Action is one execution of a template action.
type Action struct {
	Output string
	// Inputs are the keys of the values that can reach the output.
	Inputs []fieldpath.Path
	// Uses are the parts of the output that ended up in a document.
	Uses []Use
}

// A Use records that the bytes from Start to End of an action's output appear at Offset in a document.
type Use struct{ Start, End, Offset int }

// Actions returns the actions that printed parts of the document, so that a report can hide the text that
// came from secret values. The rest of the document is literal template text. It returns nil for a document
// that has not been traced.
func Actions(d *renderer.Document) []*Action {
	var actions []*Action
	byStep := map[*trace.Step]*Action{}
	for offset := 0; d.Frame != nil && offset < len(d.Text); {
		if d.Text[offset] == ' ' || d.Text[offset] == '\n' {
			offset++
			continue
		}
		spot, length := printerAt(d, offset)
		if length > 0 && !spot.Literal() {
			action := byStep[spot.Step]
			if action == nil {
				action = &Action{Output: spot.Text, Inputs: keysReaching(d.Release(), spot.Stack(), "")}
				byStep[spot.Step] = action
				actions = append(actions, action)
			}
			use := Use{Start: spot.Offset, End: spot.Offset + length, Offset: offset}
			action.Uses = append(action.Uses, use)
		}
		offset += max(length, 1)
	}
	return actions
}

// printerAt returns the innermost text or action that printed the document's text at an offset,
// and how many bytes of that line it printed.
func printerAt(d *renderer.Document, offset int) (printer trace.OutputByte, length int) {
	rest, _, _ := strings.Cut(d.Text[offset:], "\n")
	for _, spot := range d.Frame.Route(d.Offset + offset) {
		common := textfile.CommonLength(spot.Text[min(spot.Offset, len(spot.Text)):], rest)
		if common == 0 {
			break // the calling template has transformed this helper's output
		}
		printer, length, rest = spot, common, rest[:common]
	}
	return printer, length
}

var lookupCall = regexp.MustCompile(`\blookup\b[^}]*"Secrets?"|\blookup +\S+ +[^" ]`)

func callsLookup(text string) bool {
	return strings.Contains(text, "lookup") && lookupCall.MatchString(text)
}

// LooksUpSecret reports whether the document's template, or a helper that it ran, may read a
// Secret with lookup.
func LooksUpSecret(d *renderer.Document) bool {
	if d.Frame == nil {
		return d.Rendered() && callsLookup(d.Source().Text)
	}
	for step := range d.Frame.Steps {
		if step.Literal() {
			continue
		}
		start, end := step.Bounds()
		if callsLookup(step.Template.Text[start:end]) {
			return true
		}
	}
	return false
}

// KeysPrintedAt returns the keys that a template can print at the actions for which passes returns true. passes
// gets an action's file and offset. The template is not run, so this also works for one that fails.
func KeysPrintedAt(r *renderer.Release, name string, passes func(*renderer.File, int) bool) (keys []renderer.Path) {
	t := r.Index.Templates[name]
	if t == nil {
		return nil
	}
	var wanted once.PerKey[gotemplate.Site, bool]
	isWanted := func(site gotemplate.Site) bool {
		return wanted.Get(site, func() bool { return passes(r.Index.Templates[site.Template.Name].File, site.Start()) })
	}
	analysis := r.Index.AnalysisOf(t)
	add := func(key *flow.Key) {
		// Skip a key whose first name is computed, since it would match every value.
		if path := key.Path(); len(path) > len(t.Component.Prefix) && path[len(t.Component.Prefix)].Key != flow.Any {
			keys = append(keys, key.Expand(r.Values())...)
		}
	}
	var texts []string
	for _, site := range t.OwnSites() {
		if gotemplate.Pipe(site.Node) == nil || !isWanted(site) {
			continue
		}
		texts = append(texts, filesReadBy(site, t.Component)...)
		for _, input := range analysis.Inputs([]gotemplate.Site{site}, "") {
			if !input.IsName {
				add(input.Key)
			}
		}
	}
	// The wanted action may also be in a helper.
	for queue := []*flow.Key{analysis.Values}; len(queue) > 0; queue = queue[1:] {
		key := queue[0]
		if slices.ContainsFunc(slices.Concat(key.PrintedAt()...), isWanted) {
			add(key)
		}
		for _, child := range key.Names() {
			queue = append(queue, key.Child(child))
		}
	}
	return withKeysReadByTpl(r, keys, texts, t.Component)
}

// keysReaching returns the keys whose values can reach an operand of an action. For the operand "", it
// returns those that can reach the action's output.
func keysReaching(r *renderer.Release, stack []gotemplate.Site, operand string) (keys []renderer.Path) {
	keys = valueKeys(r, stack, operand)
	if operand != "" {
		return keys
	}
	owner := r.Index.Caller(stack).Component
	return withKeysReadByTpl(r, keys, filesReadBy(stack[0], owner), owner)
}

// filesReadBy returns the texts of the chart's files that an action may pass to tpl.
func filesReadBy(site gotemplate.Site, owner *chartindex.Component) (texts []string) {
	start, end := site.Bounds()
	action := site.Template.Text[start:end]
	if !strings.Contains(action, "tpl") || !strings.Contains(action, "Files") {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(owner.Files)) {
		if chartindex.MayGoToTpl(name) && (strings.Contains(action, name) || !strings.Contains(action, `Files.Get "`)) {
			texts = append(texts, owner.Files[name].Text)
		}
	}
	return texts
}

var valuesReference = regexp.MustCompile(`\.Values\.(\w+(?:\.\w+)*)`)

// withKeysReadByTpl adds the keys that are named in texts, or in the values of the given keys. The static analysis
// in package flow does not look inside a text that is passed to tpl.
func withKeysReadByTpl(
	r *renderer.Release, keys []renderer.Path, texts []string, owner *chartindex.Component,
) []renderer.Path {
	seen := map[string]bool{}
	follow := func(text string) {
		if !strings.Contains(text, "{{") {
			return
		}
		for _, found := range valuesReference.FindAllStringSubmatch(text, -1) {
			if !seen[found[1]] {
				seen[found[1]] = true
				keys = append(keys, owner.Prefix.Join(chartindex.Dotted(found[1])))
			}
		}
	}
	for _, text := range texts {
		follow(text)
	}
	for i := 0; i < len(keys); i++ {
		value, _ := keys[i].Get(r.Values())
		for _, part := range fieldpath.Walk(value) {
			follow(fieldpath.As[string](part))
		}
	}
	return keys
}
