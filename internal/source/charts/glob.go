package charts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"helm-validate/internal/source/deploy"
)

// Glob returns the paths inside a chart of the archive's files that match a pattern.
func Glob(archive []byte, pattern string) (names []string) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil
	}
	files := tar.NewReader(io.LimitReader(unzipped, maxUnpacked))
	for header, err := files.Next(); err == nil; header, err = files.Next() {
		_, name, _ := strings.Cut(path.Clean(header.Name), "/")
		if matches, _ := doublestar.Match(path.Clean(pattern), name); matches && header.Typeflag == tar.TypeReg {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, deploy.CompareAsGlob)
	return names
}
