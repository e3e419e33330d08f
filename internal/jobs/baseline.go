package jobs

import (
	"os"
	"path/filepath"
	"slices"

	"helm-validate/internal/engine"
	"helm-validate/internal/engine/ignore"
)

// Coverage returns what a job checks, for an update of the baseline. t is the job's task. The caller adds the report.
func (j Job) Coverage(t Task) ignore.Coverage {
	in := t.Input
	switch {
	case j.Unit != nil:
		return j.Unit.Coverage()
	case slices.Contains(in.Manifests, engine.Stdin):
		// Another run may pipe in other objects.
		return ignore.Coverage{Input: ignore.Input{Remote: engine.Stdin}, Files: in.Manifests, IsPartial: true}
	case len(in.Manifests) > 0:
		c := ignore.Coverage{Input: ignore.Input{Path: in.Manifests[0]}, Files: in.Manifests, IsPlain: true}
		if in.Found {
			c.Input.Path = filepath.Dir(c.Input.Path)
		}
		return c
	}
	c := ignore.Coverage{Chart: in.Chart}
	if _, err := os.Stat(in.Chart); err == nil {
		c.Input.Path = in.Chart
	} else {
		c.Input.Remote = in.Chart
	}
	c.Input.Name = t.Settings.Operation.Release
	for _, file := range append(slices.Clip(t.Settings.Values.Files), j.eachValuesFile()) {
		if isPermanent(file) {
			c.Input.Values = append(c.Input.Values, file)
		}
	}
	return c
}

// isPermanent reports whether a values file will have the same name in the next run. A pipe, a URL or a temporary file
// may not, so an absolute path counts only if it is under the working folder.
func isPermanent(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && (!filepath.IsAbs(file) || isUnder(file, "."))
}
