package renderer

import (
	"strings"

	"helm-validate/internal/base/fieldpath"
)

func (c *Chart) checkDependencies() *Failure {
	missing := c.Index.MissingDependencies()
	if missing == nil {
		return nil
	}
	return chartFailure(c.Index, fieldpath.New("dependencies"), "the charts folder lacks "+strings.Join(missing, ", "),
		"run helm dependency build, or pass --dependency-update")
}

// mergeFailure leaves out the value that Helm prints after the name of the subchart.
func (c *Chart) mergeFailure(err error) *Failure {
	message := err.Error()
	if name, mismatch := strings.CutPrefix(message, "type mismatch on "); mismatch {
		name, _, _ = strings.Cut(name, ":")
		message = "the values for the subchart " + name + " must be a map"
	}
	return chartFailure(c.Index, fieldpath.New("dependencies"), message, "")
}
