package renderer

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/inspect"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/renderer/internal/trace"
)

// This file says which values are printed where, so that secrets can be hidden by their origin.

// Actions returns the actions that printed the document. The rest of its text is written out in
// templates. It returns nothing for a document with no source map. It is for the command alone.
func (d *Document) Actions() []*inspect.Action {
	var actions []*inspect.Action
	byStep := map[*trace.Step]*inspect.Action{}
	for offset := 0; d.frame != nil && offset < len(d.Text); {
		if d.Text[offset] == ' ' || d.Text[offset] == '\n' {
			offset++
			continue
		}
		spot, length := d.printerAt(offset)
		if length > 0 && !spot.Literal() {
			action := byStep[spot.Step]
			if action == nil {
				action = &inspect.Action{Output: spot.Text, Inputs: d.release.keysReaching(spot.Stack(), "")}
				byStep[spot.Step] = action
				actions = append(actions, action)
			}
			use := inspect.Use{Start: spot.Offset, End: spot.Offset + length, Offset: offset}
			action.Uses = append(action.Uses, use)
		}
		offset += max(length, 1)
	}
	return actions
}

// printerAt returns the innermost text or action that printed the document's text at an offset,
// and how many bytes of that line it printed.
func (d *Document) printerAt(offset int) (printer trace.OutputByte, length int) {
	rest, _, _ := strings.Cut(d.Text[offset:], "\n")
	for _, spot := range d.route(offset) {
		common := commonLength(spot.Text[min(spot.Offset, len(spot.Text)):], rest)
		if common == 0 {
			break // the caller has changed this helper's output
		}
		printer, length, rest = spot, common, rest[:common]
	}
	return printer, length
}

var lookupCall = regexp.MustCompile(`\blookup\b[^}]*"Secrets?"|\blookup +\S+ +[^" ]`)

// LooksUpSecret reports whether the document's template, or a helper that it ran, may read a
// Secret with lookup. It is for the command alone.
func (d *Document) LooksUpSecret() bool {
	if d.frame == nil {
		return d.Rendered() && lookupCall.MatchString(d.Source().Text)
	}
	for step := range d.frame.Steps {
		if step.Literal() {
			continue
		}
		start, end := step.Bounds()
		if text := step.Template.Text[start:end]; strings.Contains(text, "lookup") && lookupCall.MatchString(text) {
			return true
		}
	}
	return false
}

// KeysPrintedAt returns the keys of the values that a template can print at the actions that pass
// a test. The template is not run, so it may be one that fails. It is for the command alone.
func (r *Release) KeysPrintedAt(name string, passes func(action Place) bool) (keys []Path) {
	t := r.chart.templates[name]
	if t == nil {
		return nil
	}
	isWanted := func(site gotemplate.Site) bool { return passes(r.originOf([]gotemplate.Site{site}).Place) }
	analysis := r.chart.analysisOf(t)
	add := func(key *flow.Key) {
		// A helper that computes the first name of a key could read any value, which says nothing.
		if path := key.Path(); len(path) > len(t.unit.Prefix) && path[len(t.unit.Prefix)].Key != flow.Any {
			keys = append(keys, key.Expand(r.Values())...)
		}
	}
	var texts []string
	for _, site := range ownActions(t.Template) {
		if !isWanted(site) {
			continue
		}
		texts = append(texts, filesReadBy(site, t.unit)...)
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
	return r.withKeysReadByTpl(keys, texts, t.unit)
}

// ownActions returns the actions of a template that are in no helper.
func ownActions(t *gotemplate.Template) (sites []gotemplate.Site) {
	trees, _ := t.Trees()
	if trees[t.Name] == nil {
		return nil
	}
	for lists := []*parse.ListNode{trees[t.Name].Root}; len(lists) > 0; lists = lists[1:] {
		if lists[0] == nil {
			continue
		}
		for _, node := range lists[0].Nodes {
			if branch := gotemplate.Branch(node); branch != nil {
				lists = append(lists, branch.List, branch.ElseList)
			} else if gotemplate.Pipe(node) != nil {
				sites = append(sites, gotemplate.Site{Template: t, Node: node})
			}
		}
	}
	return sites
}

// keysReaching returns the keys whose values can reach an operand of an action, or for "" its output.
func (r *Release) keysReaching(stack []gotemplate.Site, operand string) (keys []Path) {
	for _, input := range r.inputs(stack, operand) {
		if !input.IsName {
			keys = append(keys, input.Key)
		}
	}
	if operand != "" {
		return keys
	}
	owner := r.chart.templates[stack[len(stack)-1].Template.Name].unit
	return r.withKeysReadByTpl(keys, filesReadBy(stack[0], owner), owner)
}

// filesReadBy returns the texts of the chart's files that an action may give to tpl.
func filesReadBy(site gotemplate.Site, owner *unit) (texts []string) {
	start, end := site.Bounds()
	action := site.Template.Text[start:end]
	if !strings.Contains(action, "tpl") || !strings.Contains(action, "Files") {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(owner.files)) {
		if mayGoToTpl(name) && (strings.Contains(action, name) || !strings.Contains(action, `Files.Get "`)) {
			texts = append(texts, owner.files[name].Text)
		}
	}
	return texts
}

var valuesReference = regexp.MustCompile(`\.Values\.(\w+(?:\.\w+)*)`)

// withKeysReadByTpl adds the keys that are named in texts, or in the values of the given keys.
// The flow analysis does not look into a text that is given to tpl.
func (r *Release) withKeysReadByTpl(keys []Path, texts []string, owner *unit) []Path {
	seen := map[string]bool{}
	follow := func(text string) {
		if !strings.Contains(text, "{{") {
			return
		}
		for _, found := range valuesReference.FindAllStringSubmatch(text, -1) {
			if !seen[found[1]] {
				seen[found[1]] = true
				keys = append(keys, owner.Prefix.Join(dotted(found[1])))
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
