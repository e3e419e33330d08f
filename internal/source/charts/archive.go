package charts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/source/deploy"
)

// maxUnpacked is Helm's limit on the size of an unpacked chart.
const maxUnpacked = 100 << 20

// filesIn yields the regular files of an archive, by their paths inside the chart. It stops where the archive is
// damaged.
func filesIn(archive []byte) iter.Seq2[string, io.Reader] {
	return func(yield func(string, io.Reader) bool) {
		unzipped, err := gzip.NewReader(bytes.NewReader(archive))
		if err != nil {
			return
		}
		files := tar.NewReader(io.LimitReader(unzipped, maxUnpacked))
		for header, err := files.Next(); err == nil; header, err = files.Next() {
			_, name, _ := strings.Cut(path.Clean(header.Name), "/")
			if header.Typeflag == tar.TypeReg && !yield(name, files) {
				return
			}
		}
	}
}

// File returns one file of an archive, by its path inside the chart. It stops unpacking at that file.
func File(archive []byte, name string) (content []byte, found bool) {
	for other, file := range filesIn(archive) {
		if other == path.Clean(name) {
			content, err := io.ReadAll(io.LimitReader(file, vfs.MaxManifests))
			return content, err == nil
		}
	}
	return nil, false
}

// Glob returns the paths inside a chart of the archive's files that match a pattern.
func Glob(archive []byte, pattern string) (names []string) {
	for name := range filesIn(archive) {
		if matches, _ := doublestar.Match(path.Clean(pattern), name); matches {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, deploy.CompareAsGlob)
	return names
}

// Identify returns the name and the version in an archive's Chart.yaml.
func Identify(archive []byte) (name, version string, isChart bool) {
	var metadata struct{ Name, Version string }
	content, found := File(archive, "Chart.yaml")
	isChart = found && yaml.Unmarshal(content, &metadata) == nil
	return metadata.Name, metadata.Version, isChart
}

// isIntact reports whether an archive is a chart, and matches the checksum at its end.
func isIntact(archive []byte) bool {
	if _, _, isChart := Identify(archive); !isChart {
		return false
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err == nil {
		unzipped.Multistream(false) // Helm ignores whatever follows the archive
		_, err = io.Copy(io.Discard, io.LimitReader(unzipped, maxUnpacked))
	}
	return err == nil
}
