package report

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"helm-validate/internal/finding"
)

// inRepository returns a path from the top of the git checkout, for the formats that
// annotate one. Outside a checkout it is from the working folder.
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

// somePlace is for the formats that refuse a finding with no file, as one about a flag is.
func somePlace(f finding.Finding) finding.Location {
	return cmp.Or(f.Place(), finding.Location{File: cmp.Or(f.Input, ".")})
}
