package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/yamldoc"
)

// An input is a chart, or manifests that are installed together.
type input struct {
	chart string
	files []string
	// found is set for files that were not named, but are in a folder that was.
	found bool
}

// folder is where the search for a configuration file starts.
func (in input) folder() string {
	switch {
	case isChartFolder(in.chart):
		return in.chart
	case exists(in.chart):
		return filepath.Dir(in.chart)
	case len(in.files) > 0:
		return filepath.Dir(in.files[0])
	}
	return "."
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isChartFolder(path string) bool { return path != "" && exists(filepath.Join(path, "Chart.yaml")) }

// classify says what an argument stands for. With --repo, a name is a remote chart.
func classify(argument string, hasRepo bool) ([]input, error) {
	if argument == "-" {
		return []input{{files: []string{argument}}}, nil
	}
	info, err := os.Stat(argument)
	switch {
	case err != nil && (hasRepo || isRemote(argument)):
		return []input{{chart: argument}}, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, notFound(argument)
	case err != nil:
		return nil, err
	case info.IsDir():
		return search(argument)
	case strings.HasSuffix(argument, ".tgz") || strings.HasSuffix(argument, ".tar.gz"):
		return []input{{chart: argument}}, nil
	case filepath.Base(argument) == "Chart.yaml":
		return []input{{chart: filepath.Dir(argument)}}, nil
	}
	return []input{{files: []string{argument}}}, nil
}

// isRemote takes repo/name for a mistyped path if its first part is a folder here.
func isRemote(argument string) bool {
	repository, name, _ := strings.Cut(argument, "/")
	isChartName := name != "" && !strings.Contains(name, "/") && !yamldoc.IsFileName(name) && !strings.HasSuffix(name, ".tgz")
	return strings.Contains(argument, "://") || isChartName && repository != "" && !exists(repository)
}

func notFound(path string) error {
	var names []string
	entries, _ := os.ReadDir(filepath.Dir(filepath.Clean(path)))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if meant := spelling.Nearest(filepath.Base(path), slices.Values(names)); meant != "" {
		return fmt.Errorf("%s: no such file or folder; did you mean %s?", path, filepath.Join(filepath.Dir(filepath.Clean(path)), meant))
	}
	return fmt.Errorf("%s: no such file or folder", path)
}

// search finds the charts under a folder, and the manifests of each other folder.
func search(top string) ([]input, error) {
	inputs, err := searchFolder(top)
	if err == nil && len(inputs) == 0 {
		err = fmt.Errorf("%s holds no chart and no .yaml, .yml or .json file", top)
	}
	return inputs, err
}

func searchFolder(folder string) ([]input, error) {
	if isChartFolder(folder) {
		return []input{{chart: folder}}, nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	inputs := []input{{found: true}}
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() || isChartFolder(path):
			inner, err := searchFolder(path)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, inner...)
		case yamldoc.IsFileName(path):
			inputs[0].files = append(inputs[0].files, path)
		}
	}
	if inputs[0].files == nil {
		return inputs[1:], nil
	}
	return inputs, nil
}
