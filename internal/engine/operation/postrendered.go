package operation

import (
	"cmp"
	"fmt"
	"strings"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/rule"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A PostRenderStrategy says how Helm passes hooks to the post-renderer of the applier, which is the program that
// deploys the release, such as Flux. The names are Helm's.
type PostRenderStrategy string

// These are the strategies that pass hooks: with the other objects, or in a stream of their own.
const (
	Combined PostRenderStrategy = "combined"
	Separate PostRenderStrategy = "separate"
)

// PassesHooks reports whether the post-renderer gets the hooks.
func (s PostRenderStrategy) PassesHooks() bool { return s == Combined || s == Separate }

// isPostRendered reports whether the applier's post-renderer reads a document.
func (f *predictor) isPostRendered(d *renderer.Document) bool {
	return !d.InCRDsFolder() && (f.PhaseOf(d) == Manifest || f.PostRenderStrategy.PassesHooks())
}

// checkPostRenderedHooks reports the hooks that Helm accepts, but that the applier's kustomize refuses: hooks that have
// the same name as another object in the post-renderer's input.
func (f *predictor) checkPostRenderedHooks() {
	if !f.Applier().RefusesRepeats || !f.PostRenderStrategy.PassesHooks() {
		return
	}
	identify := func(d *renderer.Document) renderer.Head {
		head := d.Head()
		head.Namespace = cmp.Or(head.Namespace, "default") // kustomize does not know the release's namespace
		return head
	}
	var hooks []*renderer.Document
	taken := map[renderer.Head]bool{}
	for _, d := range f.Documents {
		switch {
		case d.InCRDsFolder() || d.Broken():
		case strings.Contains(d.Text, annotation.Hook) && annotation.Hooks(d.Object()) != nil:
			hooks = append(hooks, d)
		case f.PostRenderStrategy == Combined:
			taken[identify(d)] = true
		}
	}
	for _, d := range hooks {
		if id := identify(d); id.Name != "" && taken[id] {
			f.report(d, validate.Problem{
				Rule: rule.DuplicateObject, Path: namePath, AtKey: true,
				Message: fmt.Sprintf("the hook %s has the name of another object in the release", d),
				Hint:    f.Applier().Name + " reads the hooks with kustomize too, unless postRenderStrategy is nohooks",
			})
		}
		taken[identify(d)] = true
	}
}
