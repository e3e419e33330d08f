package engine

import (
	"reflect"
	"slices"
	"sync"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
)

// addHooks renders the hooks that Helm 3 does not pipe. They are only judged if our render of
// the rest equals Helm's, since that shows that we have its chart and its values.
func (r *run) addHooks(c *operation.Case) {
	if c.Release == nil {
		r.note("the chart was not found, so its hooks, which Helm 3 does not pipe, were not checked")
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
		r.note("Helm 3 pipes no hooks, and they were not checked: the chart renders otherwise here than it did for Helm")
	}
}

// sameRender allows for random text, which it knows by rendering once more.
func sameRender(own, helms []*renderer.Document, release *renderer.Release) bool {
	again := sync.OnceValue(func() []*renderer.Document { return release.Render().Documents })
	equals := func(d *renderer.Document, others []*renderer.Document) bool {
		return slices.ContainsFunc(others, func(other *renderer.Document) bool {
			return other.Head() == d.Head() && reflect.DeepEqual(other.Object(), d.Object())
		})
	}
	return len(own) == len(helms) && !slices.ContainsFunc(own, func(d *renderer.Document) bool { return !equals(d, helms) && equals(d, again()) })
}
