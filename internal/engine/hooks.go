package engine

import (
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
)

// addHooks renders the hooks, which Helm 3 does not pass to a post-renderer. The hooks are checked only if our render
// of the other objects equals Helm's output, which shows that we have the same chart and values as Helm.
func (r *run) addHooks(c *operation.Case) {
	if c.Release == nil {
		r.hasOtherHooks = true
		r.note("the chart was not found, so its hooks were not checked: Helm 3 does not pass them to a post-renderer")
		return
	}
	if !mayHaveHooks(c.Release) {
		return
	}
	own := c.Release.Render()
	var hooks, rest []*renderer.Document
	for _, d := range own.Documents {
		if annotation.Hooks(d.Object()) != nil {
			hooks = append(hooks, d)
		} else if !d.InCRDsFolder() {
			rest = append(rest, d)
		}
	}
	switch {
	case len(hooks) == 0:
	case sameRender(rest, c.Documents, c.Release):
		c.Documents = slices.Concat(c.Documents, hooks)
	default:
		c.OtherHooks = hooks
		r.hasOtherHooks = true
		r.note("the hooks were not checked: Helm 3 does not pass them to a post-renderer, " +
			"and helm-validate's own render of the chart differs from Helm's")
	}
}

// mayHaveHooks reports whether the hook annotation is written anywhere in the chart or in its values. If it is not,
// the chart need not be rendered.
func mayHaveHooks(release *renderer.Release) bool {
	for chart := range release.Index.Top.All {
		for name, file := range chart.Files {
			if path.Ext(name) != ".md" && strings.Contains(file.Text, annotation.Hook) {
				return true
			}
		}
	}
	for key, value := range fieldpath.Walk(release.Values()) {
		if key.Field() == annotation.Hook || strings.Contains(fieldpath.As[string](value), annotation.Hook) {
			return true
		}
	}
	return false
}

// sameRender reports whether the documents that we rendered equal Helm's. It ignores documents with random text,
// which it recognises because they differ in a second render.
func sameRender(own, helms []*renderer.Document, release *renderer.Release) bool {
	again := sync.OnceValue(func() []*renderer.Document { return release.Render().Documents })
	equals := func(d *renderer.Document, others []*renderer.Document) bool {
		return slices.ContainsFunc(others, func(other *renderer.Document) bool {
			return other.Head() == d.Head() && reflect.DeepEqual(other.Object(), d.Object())
		})
	}
	differs := func(d *renderer.Document) bool { return !equals(d, helms) && equals(d, again()) }
	return len(own) == len(helms) && !slices.ContainsFunc(own, differs)
}
