package source

import (
	"fmt"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"

	"helm-validate/internal/base/vfs"
	"helm-validate/renderer"
)

func (w *Workspace) updateDependencies(folder string, how Fetching) error {
	if !how.UpdateDependencies {
		return nil
	}
	// The engine reports a chart that does not load.
	chart, _ := renderer.Load(folder, how.Helm)
	if chart == nil || chart.Index.MissingDependencies() == nil {
		return nil
	}
	err := checkUpdateStaysInside(folder, how.Helm)
	if err == nil {
		err = how.Remote.UpdateDependencies(folder, w.progress)
	}
	if err != nil {
		return fmt.Errorf("cannot update the dependencies of %s: %w", folder, err)
	}
	return nil
}

// checkUpdateStaysInside returns an error if updating a chart's dependencies would read or write outside the
// checkout. Helm's update uses the disk directly, so our file system cannot stop it.
func checkUpdateStaysInside(folder string, helmVersion int) error {
	// Loading the chart has not checked these paths if .helmignore lists them.
	for _, name := range []string{"charts", "tmpcharts", "Chart.lock", "requirements.lock"} {
		if err := vfs.CheckLinks(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	chart, err := loader.LoadDir(folder)
	if err != nil {
		return err
	}
	checkout := vfs.CheckoutOf(folder)
	for _, entry := range chart.Metadata.Dependencies {
		dependency, isLocal := strings.CutPrefix(entry.Repository, "file://")
		if !isLocal {
			continue
		}
		if !filepath.IsAbs(dependency) {
			dependency = filepath.Join(folder, dependency)
		}
		if err := vfs.CheckLinks(dependency); err != nil {
			return err
		}
		// Without git, there is no way to tell whether a folder beside the chart belongs to the same project.
		if checkout.IsGit && !checkout.Contains(dependency) {
			const format = "%s is outside the checkout; if you intend that, run helm dependency update"
			return fmt.Errorf(format, entry.Repository)
		}
		if _, err := renderer.Load(dependency, helmVersion); err != nil {
			return err
		}
	}
	return nil
}
