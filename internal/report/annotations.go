package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"helm-validate/internal/finding"
)

// This file has the helpers shared by the formats that annotate source files: SARIF, GitHub and GitLab.

// fingerprints gives each finding of a report an identifier. It counts the findings that differ only in their line
// numbers, to tell them apart.
type fingerprints map[string]int

// next returns a fingerprint that is unique in the report, and that does not change when lines shift.
func (seen fingerprints) next(f finding.Finding) string {
	f = f.WithoutRandomNames()
	identity := fmt.Sprintln(inRepository(f.Location.File), f.Rule, f.Resource, f.Path, f.Message)
	if seen[identity]++; seen[identity] > 1 {
		identity += fmt.Sprint(seen[identity])
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(identity)))
}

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

// somePlace returns a finding's place, or the checked file if the finding has no place, as when it is about a flag.
// Some formats require a file.
func somePlace(f finding.Finding) finding.Location {
	return cmp.Or(f.Place(), finding.Location{File: cmp.Or(f.Input, ".")})
}
