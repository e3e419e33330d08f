package searched

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/finding"
	"helm-validate/internal/source/kustomize"
)

var (
	// fixtureFolders are the names of folders that hold files that are incomplete or broken on purpose.
	fixtureFolders = []string{
		"testdata", "test-data", "test_data", "tests", "fixtures", "__snapshots__",
		"starters", "skel", "skeleton", "skeletons", "scaffold", "scaffolds", "scaffolding", "boilerplate",
	}
	// sampleFolders are the names of folders that hold files that should be valid, but that nobody deploys as they are.
	sampleFolders = []string{
		"example", "examples", "samples", "archive", "archived", "deprecated", "attic", "unused",
		"disabled", "template", "_templates",
	}
	// topSampleFolders count as sampleFolders only directly under the searched folder. Further down they may be the
	// names of apps.
	topSampleFolders = []string{"doc", "docs", "documentation", "hack"}
)

// A Path is a file or a chart that a search found.
type Path struct {
	// Top is the folder that was searched. Name is the path that was found. Only the folders between the two are used
	// to classify it.
	Top, Name string
}

// folders returns the names of the folders that lead from the top to the file or the chart.
func (p Path) folders() []string {
	relative, _ := filepath.Rel(p.Top, p.Name) // they are both relative or both absolute
	folders := strings.Split(strings.ToLower(path.Dir(filepath.ToSlash(relative))), "/")
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == ".." })
}

// isAmong reports whether a folder has one of the names, with or without underscores and dots around it.
func isAmong(names []string, folder string) bool {
	return slices.Contains(names, folder) || slices.Contains(names, strings.Trim(folder, "_."))
}

// IsFixture reports whether the path is test data, or scaffolding from which a tool makes new files.
func (p Path) IsFixture() bool {
	isFixture := func(folder string) bool { return isAmong(fixtureFolders, folder) }
	isTemplated := strings.Contains(p.Name, "{{") && !strings.Contains(p.Top, "{{")
	// A folder named templates may hold real manifests that Helm's --output-dir has written. That is not so for a
	// kustomization, or among examples and scripts.
	if slices.Contains(p.folders(), "templates") {
		isTemplated = isTemplated || kustomize.IsFile(p.Name) || p.Sample() != ""
	}
	return isTemplated || slices.ContainsFunc(p.folders(), isFixture)
}

// Sample returns the reason why the path is probably not deployed, or "" if its folders do not suggest that.
func (p Path) Sample() Undeployed {
	for i, folder := range p.folders() {
		if isAmong(sampleFolders, folder) || i == 0 && slices.Contains(topSampleFolders, folder) {
			return Undeployed(fmt.Sprintf("a search found it in a folder named %s", folder))
		}
	}
	return ""
}

// FixtureNote returns the note that says that a fixture was not checked.
func FixtureNote(name string) finding.Note {
	return finding.NoteAbout(name, "was left out: it is test data or scaffolding",
		"were left out: they are test data or scaffolding")
}
