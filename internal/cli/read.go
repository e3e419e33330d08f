package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"helm-validate/renderer"
)

// largestInput is far above any release, which has to fit in etcd.
const largestInput = 256 << 20

// readStdin can be called any number of times, as a matrix does for -f -.
var readStdin = sync.OnceValues(func() (string, error) { return readLimited("stdin", os.Stdin) })

func readLimited(name string, source *os.File) (string, error) {
	var content strings.Builder
	if info, err := source.Stat(); err == nil {
		content.Grow(int(min(info.Size(), largestInput)))
	}
	size, err := io.Copy(&content, io.LimitReader(source, largestInput+1))
	if size > largestInput {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", name, largestInput>>20)
	}
	return content.String(), err
}

func readManifest(name string) (*renderer.File, error) {
	if name == "-" {
		content, err := readStdin()
		return renderer.NewFile("stdin", content), err
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notFound(name)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := readLimited(name, file)
	return renderer.NewFile(filepath.ToSlash(filepath.Clean(name)), content), err
}

// loadChart takes a folder, an archive, or a chart to download.
func (o *options) loadChart(reference string, remote renderer.Remote) (*renderer.Chart, error) {
	if !exists(reference) {
		if remote.Repo == "" && !isRemote(reference) {
			return nil, notFound(reference)
		}
		return remote.Fetch(reference, o.helmVersion)
	}
	chart, err := renderer.Load(reference, o.helmVersion)
	if err != nil || !o.dependencyUpdate || chart.MissingDependencies() == nil {
		return chart, err
	}
	if err := remote.UpdateDependencies(reference, os.Stderr); err != nil {
		return nil, fmt.Errorf("cannot update the dependencies of %s: %w", reference, err)
	}
	return renderer.Load(reference, o.helmVersion)
}
