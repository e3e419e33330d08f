package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// chartSettings are all that a configuration file inside a chart may set, since the chart
// may be a stranger's. They run nothing, and reach nothing outside the chart.
var chartSettings = strings.Fields(`ignore skip reject strict quiet verbose summary color with-subcharts require-schemas
	ignore-missing-schemas kube-version kube-versions api-versions helm-version name namespace set set-string set-json
	set-literal skip-schema-validation explore coverage values each-values crds schema-location baseline warn-only output`)

func chartMaySet(chart, setting, text string) bool {
	switch {
	case !slices.Contains(chartSettings, setting):
		return false
	case slices.Contains(pathSettings, setting):
		return filepath.IsLocal(text) && !strings.ContainsAny(text, ":,") && !linksOut(chart, text)
	}
	return setting != "output" || !strings.Contains(text, "=")
}

// linksOut reports whether a symbolic link leads out of the chart, on the way to a path or
// under it. A glob or a template stands for its whole folder.
func linksOut(chart, path string) bool {
	root, err := os.OpenRoot(chart)
	if err != nil {
		return true
	}
	defer root.Close()
	if varying := strings.IndexAny(path, "*?[{"); varying >= 0 {
		path, _ = filepath.Split(path[:varying])
	}
	// Cleaning the path would hide a link that a .. follows.
	if _, err := root.Stat("./" + path); err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	err = fs.WalkDir(root.FS(), filepath.ToSlash(filepath.Clean(path)), func(inner string, _ fs.DirEntry, _ error) error {
		_, err := root.Stat(inner)
		return err
	})
	return err != nil
}
