package jobs

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/finding"
)

// unreadChanges returns a warning for each changed file that looks as if it were deployed, and that no task reads.
func (s *Session) unreadChanges(list List, tasks []Task) []finding.Finding {
	read := map[string]bool{}
	for _, job := range list.Jobs {
		read[job.testValues] = true
	}
	for _, t := range tasks {
		for _, name := range t.reads(s.Files) {
			read[name] = true
		}
	}
	var report finding.Report
	var realPaths map[string]bool
	for _, name := range list.Changes {
		if read[name] || !yamldoc.IsFileName(name) || isHidden(name) {
			continue
		}
		if realPaths == nil { // a file can be read under several names
			realPaths = map[string]bool{}
			for name := range read {
				realPaths[vfs.RealPath(name)] = true
			}
		}
		isRead := func(name string) bool { return realPaths[vfs.RealPath(name)] }
		o, err := s.sharedSettings(filepath.Dir(name))
		isSetting := func(file string) bool {
			return strings.HasPrefix(vfs.RealPath(name)+"/", vfs.RealPath(file)+"/")
		}
		if err != nil || isRead(name) || o.Filter.Exclude.Cover(name) ||
			slices.ContainsFunc(settingsFiles(o), isSetting) {
			continue
		}
		if hint := s.howToCheck(name, isRead); hint != "" {
			at := finding.Location{File: name, Line: 1, Column: 1}
			report.Findings = append(report.Findings, finding.Finding{
				Severity: finding.Warning,
				Rule:     rule.UncheckedSource,
				Location: at,
				Cause:    finding.Cause{Rule: rule.UncheckedSource, Location: at},
				Message:  fmt.Sprintf("%s has changed since %s, but no check reads it", name, s.since.reference),
				Hint:     hint,
			})
		}
	}
	tasks[0].Settings.Filter.Levels.Apply(&report)
	return report.Findings
}

// objectOrPatch matches a line of a manifest, a kustomization or a JSON patch.
var objectOrPatch = regexp.MustCompile(`(?m)^\s{0,2}"?(apiVersion|resources)"?:|^[-\s{]*"?op"?:\s*"?(add|re\w+)`)

// howToCheck returns advice for a file that looks like values, a manifest or a patch, and "" for any other.
func (s *Session) howToCheck(name string, isRead func(name string) bool) string {
	const valuesHint = "if these are values, name the file with -f or --each-values"
	content, err := vfs.ReadFile(s.Files, name, vfs.MaxManifests)
	chart, isValues := chartAround(s.Files, name), strings.Contains(strings.ToLower(path.Base(name)), "values")
	switch inner := strings.TrimPrefix(name, chart+"/"); {
	case err != nil:
	case chart == "" && objectOrPatch.Match(content):
		return "if it is deployed, list it in a kustomization, or name it"
	case chart == "":
		if isValues || slices.Contains(strings.Split(name, "/"), "values") {
			return valuesHint
		}
	case !isRead(chart):
		return "if it is deployed, name the chart " + chart
	case !chartOwnFile.MatchString(inner) && (isValues || s.hasKeysOfChart(content, chart)):
		return valuesHint
	}
	return ""
}

// chartOwnFile matches the paths in a chart that Helm reads by default, and the chart's unit tests.
var chartOwnFile = regexp.MustCompile(
	`^((templates|crds|charts|tests)/|(Chart|requirements|values)\.yaml$|values\.schema\.json$)`)

// hasKeysOfChart reports whether most top-level keys of a file are also in a chart's default values.
func (s *Session) hasKeysOfChart(content []byte, chart string) bool {
	text, _ := vfs.ReadFile(s.Files, path.Join(chart, "values.yaml"), vfs.MaxManifests) // it need not exist
	defaults, _, _ := yamldoc.Read(string(text))
	values, _, _ := yamldoc.Read(string(content))
	keys, shared := fieldpath.As[map[string]any](values), 0
	for key := range keys {
		if _, isShared := fieldpath.New(key).Get(defaults); isShared {
			shared++
		}
	}
	return 2*shared > len(keys)
}

// chartAround returns the outermost chart folder that contains a file, or "".
func chartAround(files fs.FS, name string) (chart string) {
	for folder := name; folder != path.Dir(folder) && path.Base(folder) != ".."; {
		if folder = path.Dir(folder); exists(files, path.Join(folder, "Chart.yaml")) {
			chart = folder
		}
	}
	return chart
}

// isHidden reports whether a file, or a folder above it, has a name that starts with a dot.
func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), func(element string) bool {
		return strings.HasPrefix(element, ".") && element != "." && element != ".."
	})
}
