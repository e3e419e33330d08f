package ignore

import (
	"fmt"
	"path"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/finding"
)

// An Input identifies what a job checked, so that an update of the baseline can tell which records it replaces. It
// holds no values and no names of objects, because those may be secret or random.
type Input struct {
	// Path is a local chart, a manifest, or the root of a repository's target. Remote is set in its place for a remote
	// chart, and for stdin.
	Path   string `json:"path,omitempty"`
	Remote string `json:"remote,omitempty"`
	// Name is the name of a chart's release, or the environment of a helmfile.
	Name string `json:"name,omitempty"`
	// Values are the values files that the user gives to a chart.
	Values []string `json:"values,omitempty"`
	// Via lists the files and folders that lead from a root to a target. For each target on the way it has the file
	// that declares the target, the folder that is built, and the values files.
	Via []string `json:"via,omitempty"`
}

// key returns a text that is equal for equal inputs.
func (in Input) key() string {
	return fmt.Sprintf("%q %q %q %q %q", in.Path, in.Remote, in.Name, in.Values, in.Via)
}

// Coverage says what one job checked, and what it found.
type Coverage struct {
	Input Input
	// Chart is the job's chart, if it has one. Files are the other files that it read, apart from Input.Values.
	Chart string
	Files []string
	// IsPlain is set for plain manifests. Each of Files is then an input of its own, since the user can name it alone.
	// A finding that involves several objects still belongs to Input.
	IsPlain bool
	// IsDeployed is set for a target of a repository. Targets that the run did not check may use the same files.
	IsDeployed bool
	// IsPartial is set if the job may lack some of the input's objects.
	IsPartial bool
	Report    finding.Report
}

// A coveredJob is a [Coverage] whose names are relative to the baseline's folder, with an index of its report.
type coveredJob struct {
	Coverage
	// checked holds the objects that were checked. Their files are also listed without a kind and a name.
	checked        map[object]bool
	uncheckedKinds map[string]bool
}

type object struct{ file, kind, name string }

func newCoveredJob(c Coverage, relative func(name string) string) *coveredJob {
	relativeAll := func(names []string) (all []string) {
		for _, name := range names {
			all = append(all, relative(name))
		}
		return all
	}
	c.Input.Path = relative(c.Input.Path)
	c.Input.Values = relativeAll(c.Input.Values)
	c.Input.Via = relativeAll(c.Input.Via)
	c.Chart = relative(c.Chart)
	c.Files = relativeAll(c.Files)
	j := &coveredJob{Coverage: c, checked: map[object]bool{}, uncheckedKinds: map[string]bool{}}
	isBroken := map[string]bool{}
	for _, f := range slices.Concat(c.Report.Findings, c.Report.Hidden) {
		if rule.Has(f.Rule, rule.HidesObjects) || rule.Has(f.Rule, rule.StopsTemplate) {
			j.IsPartial = true
			isBroken[f.Location.File] = true
		} else if f.IsError() && len(c.Report.Resources) == 0 { // the error may have stopped the render
			j.IsPartial = true
		}
	}
	for _, r := range c.Report.Resources {
		if r.Status == finding.Unchecked || r.Status == finding.Skipped {
			j.uncheckedKinds[r.Resource.Kind] = true
		}
		if !isBroken[r.File] {
			file := relative(r.File)
			j.checked[object{file: file}] = true
			j.checked[object{file, r.Resource.Kind, r.Resource.Name}] = true
		}
	}
	return j
}

// inputOf returns the input that produced one of the job's records.
func (j *coveredJob) inputOf(r record) Input {
	if j.IsPlain && slices.Contains(j.Files, r.File) && !rule.Has(r.Rule, rule.AcrossObjects) {
		return Input{Path: r.File}
	}
	return j.Input
}

// couldFind reports whether the job got far enough to find a record of its input again.
func (j *coveredJob) couldFind(r record) bool {
	if j.uncheckedKinds[r.Kind] && r.Rule != rule.Unchecked {
		return false // the kind's CRD may be in another input
	}
	return !j.IsPartial || j.checked[object{r.File, r.Kind, r.Name}]
}

// chartParts are the files and folders of a chart that every release of it reads.
var chartParts = []string{"Chart.yaml", "values.yaml", "values.schema.json", "templates", "crds", "charts"}

// reads reports whether the job read a file.
func (j *coveredJob) reads(file string) bool {
	if j.IsPlain {
		return j.checked[object{file: file}] // a search also finds values files, which it then leaves out
	}
	isInPart := func(part string) bool { return vfs.Within(file, path.Join(j.Chart, part)) }
	return slices.Contains(j.Files, file) || slices.Contains(j.Input.Values, file) ||
		j.Chart != "" && (slices.ContainsFunc(chartParts, isInPart) || j.holdsInArchive(file))
}

// holdsInArchive reports whether a file is in the job's chart, and that chart is remote or an archive.
func (j *coveredJob) holdsInArchive(file string) bool {
	return (j.Input.Remote != "" || path.Ext(j.Chart) == ".tgz") && vfs.Within(file, j.Chart)
}
