package report

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"helm-validate/internal/finding"
)

// inRepository returns a file's path relative to the top of the git checkout, for the formats that
// annotate a checkout. Outside a checkout, the path is relative to the working folder.
func inRepository(file string) string {
	absolute, err := filepath.Abs(file)
	if err != nil || file == "" || strings.Contains(file, "://") {
		return file
	}
	top, _ := os.Getwd()
	for folder := filepath.Dir(absolute); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			top = folder
			break
		}
	}
	if relative, err := filepath.Rel(top, absolute); err == nil {
		file = relative
	}
	return filepath.ToSlash(file)
}

// somePlace returns a finding's place, or its input if it has none, as for a flag. Some formats require a file.
func somePlace(f finding.Finding) finding.Location {
	return cmp.Or(f.Place(), finding.Location{File: cmp.Or(f.Input, ".")})
}
