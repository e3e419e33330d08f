package judge

import (
	"slices"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// Render adds to a render what is wrong with the release as a whole.
func (c Checker) Render(release *renderer.Release) (output renderer.Output) {
	var unused []*renderer.Failure
	parallel.Do(func() { output = release.Render() }, func() { unused = c.UnusedValues(release) })
	output.Failures = slices.Concat(output.Failures, unused, inspect.CheckSize(release, output))
	return output
}

// UnusedValues warns of the values that no template reads.
func (c Checker) UnusedValues(release *renderer.Release) (unused []*renderer.Failure) {
	c.Panics.Run(func() { unused = valueuse.Check(release) })
	return unused
}
