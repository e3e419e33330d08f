package jobs

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/download"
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
		if file != "" {
			c.Input.Values = append(c.Input.Values, lastingName(file))
		}
	}
	return c
}

// lastingName returns a name that a values file will also have in the next run. All pipes and temporary files get the
// name of stdin.
func lastingName(file string) string {
	if strings.Contains(file, "://") {
		name := download.ShownURL(file)
		// The query may select the values, or hold a token. Two bytes of its hash tell queries apart, and show neither.
		if _, query, hasQuery := strings.Cut(file, "?"); hasQuery {
			hash := sha256.Sum256([]byte(query))
			name += fmt.Sprintf("#%x", hash[:2])
		}
		return name
	}
	info, err := os.Stat(file)
	isTemporary := filepath.IsAbs(file) && isUnder(file, os.TempDir()) && !isUnder(file, ".")
	if err != nil || !info.Mode().IsRegular() || isTemporary {
		return engine.Stdin
	}
	return file
}
