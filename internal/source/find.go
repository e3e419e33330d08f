package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine"
)

// Folder returns the folder in which the search for an input's configuration file starts.
func Folder(in engine.Input) string {
	switch {
	case IsChartFolder(in.Chart):
		return in.Chart
	case exists(in.Chart):
		return filepath.Dir(in.Chart)
	case len(in.Manifests) > 0:
		return filepath.Dir(in.Manifests[0])
	}
	return "."
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsChartFolder reports whether a folder has a Chart.yaml.
func IsChartFolder(path string) bool { return path != "" && hasChart(vfs.Host{}, path) }

// IsChartFile reports whether a name is that of a chart's archive, or of its Chart.yaml.
func IsChartFile(path string) bool {
	return strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz") || filepath.Base(path) == "Chart.yaml"
}

// Find returns the inputs that a command-line argument names. With --repo, a name that is not on disk is a remote
// chart.
func Find(argument string, hasRepo bool) ([]engine.Input, error) {
	if argument == engine.Stdin {
		return []engine.Input{{Manifests: []string{argument}}}, nil
	}
	info, err := os.Stat(argument)
	switch {
	case err != nil && (hasRepo || isRemote(argument)):
		return []engine.Input{{Chart: argument}}, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, notFound(argument)
	case err != nil:
		return nil, err
	case info.IsDir():
		return search(argument)
	case filepath.Base(argument) == "Chart.yaml":
		return []engine.Input{{Chart: filepath.Dir(argument)}}, nil
	case IsChartFile(argument):
		return []engine.Input{{Chart: argument}}, nil
	}
	return []engine.Input{{Manifests: []string{argument}}}, nil
}

// isRemote reports whether an argument is a URL or has the form repo/name. If a local folder is called repo, the
// argument is more likely a mistyped path.
func isRemote(argument string) bool {
	repository, name, _ := strings.Cut(argument, "/")
	isChartName := name != "" && !strings.Contains(name, "/") && !yamldoc.IsFileName(name) &&
		!strings.HasSuffix(name, ".tgz")
	return strings.Contains(argument, "://") || isChartName && repository != "" && !exists(repository)
}

func notFound(path string) error {
	var names []string
	folder := filepath.Dir(filepath.Clean(path))
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if meant := spelling.Nearest(filepath.Base(path), slices.Values(names)); meant != "" {
		return fmt.Errorf("%s: no such file or folder; did you mean %s?", path, filepath.Join(folder, meant))
	}
	return fmt.Errorf("%s: no such file or folder", path)
}

// search returns an input for each chart under a folder, and one for the manifests of every other folder.
func search(top string) ([]engine.Input, error) {
	inputs, err := searchFolder(top)
	if err == nil && len(inputs) == 0 {
		err = fmt.Errorf("%s contains no chart and no .yaml, .yml or .json file", top)
	}
	return inputs, err
}

func searchFolder(folder string) ([]engine.Input, error) {
	if IsChartFolder(folder) {
		return []engine.Input{{Chart: folder}}, nil
	}
	entries, err := fs.ReadDir(vfs.Host{}, folder)
	if err != nil {
		return nil, err
	}
	inputs := []engine.Input{{Found: true}}
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() || IsChartFolder(path):
			inner, err := searchFolder(path)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, inner...)
		case yamldoc.IsFileName(path) || entry.Type() == fs.ModeSymlink && isFolderOutside(path):
			inputs[0].Manifests = append(inputs[0].Manifests, path)
		}
	}
	if inputs[0].Manifests == nil {
		return inputs[1:], nil
	}
	return inputs, nil
}

// isFolderOutside reports whether a link leads to a folder outside the checkout. A search lists such a link as a
// manifest, so that reading it reports the problem, unless the configuration excludes it.
func isFolderOutside(link string) bool {
	info, err := os.Stat(link)
	return err == nil && info.IsDir() && vfs.CheckLinks(link) != nil
}
