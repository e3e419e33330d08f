package jobs

import (
	"os"
	"path/filepath"
	"slices"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/config"
	"helm-validate/internal/engine"
	"helm-validate/internal/source"
	"helm-validate/internal/source/gitops"
	"helm-validate/renderer"
)

// This file handles the charts that the user installs without a controller: those that the configuration lists
// under releases, and a chart that is named together with its values.

// releaseTasks returns a task for each listed release whose chart, values or configuration file lies under a
// command-line argument. It returns none if the user names a chart and gives values, because the chart is then checked
// with those values.
func (s *Session) releaseTasks(argument string) (tasks []Task, _ error) {
	if info, err := os.Stat(argument); err != nil || !info.IsDir() {
		return nil, nil //nolint:nilerr // source.Find reports a missing file
	}
	loader := s.Loader
	loader.SkipChartFile = true
	o, err := loader.Load(argument)
	hasOwnValues := max(o.Origin("values"), o.Origin("each-values")) > config.FromFile
	if err != nil || hasOwnValues && source.IsChartFolder(argument) {
		return nil, nil //nolint:nilerr // a mistake in the settings is reported for the inputs that use them
	}
	releases, err := o.Releases()
	if err != nil {
		return nil, err
	}
	for _, release := range releases {
		isNamed := func(name string) bool { return isUnder(name, argument) }
		if !slices.ContainsFunc(append([]string{release.Chart, o.File}, release.Values...), isNamed) ||
			o.Filter.Exclude.Cover(release.Chart) {
			continue
		}
		t := Task{Input: engine.Input{Chart: release.Chart}, Settings: o.ForRelease(release), release: release}
		t.Label = release.Label()
		if err := s.Files.Fetch(&t.Input, t.Settings.Fetching()); err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// isUnder reports whether name exists, and is either folder itself or inside it.
func isUnder(name, folder string) bool {
	inner, err := filepath.Rel(vfs.RealPath(folder), vfs.RealPath(name))
	_, errMissing := os.Stat(name)
	return err == nil && errMissing == nil && filepath.IsLocal(inner)
}

// withoutReleased removes from the inputs of a search the charts and values files that the release tasks already cover.
// The values files would otherwise be mistaken for manifests.
func withoutReleased(inputs []engine.Input, releases []Task) (rest []engine.Input) {
	isUsed := map[string]bool{}
	for _, t := range releases {
		for _, name := range append([]string{t.Input.Chart}, t.Settings.Values.Files...) {
			isUsed[vfs.RealPath(name)] = true
		}
	}
	isReleased := func(name string) bool { return len(releases) > 0 && name != "" && isUsed[vfs.RealPath(name)] }
	for _, in := range inputs {
		in.Manifests = slices.DeleteFunc(slices.Clone(in.Manifests), isReleased)
		if in.String() != "" && !isReleased(in.Chart) {
			rest = append(rest, in)
		}
	}
	return rest
}

// installsOf converts the tasks for local charts to installs, with one for each file of --each-values. It leaves out a
// chart that is only checked with its default values.
func (s *Session) installsOf(tasks ...Task) (installs []gitops.Install) {
	for _, t := range tasks {
		o := t.Settings
		base := gitops.Install{
			Chart: t.Input.Chart, Values: o.Values, Label: t.Label,
			Release: o.Operation.Release, Namespace: o.Operation.Namespace,
		}
		base.Values.Stdin = s.readStdin
		before := len(installs)
		for _, pattern := range o.EachValues {
			files, _ := config.EachValuesFiles(t.Input, pattern, filepath.Glob) // List reports a bad pattern
			for _, file := range files {
				if o.CheckEachValuesFile(file) == nil {
					install := base
					install.Values.Files = append(slices.Clip(o.Values.Files), file)
					install.Label = "-f " + filepath.ToSlash(file)
					installs = append(installs, install)
				}
			}
		}
		if len(installs) == before && (t.Label != "" || hasValues(o.Values)) {
			installs = append(installs, base)
		}
	}
	return installs
}

func hasValues(v renderer.ValueFlags) bool {
	return len(slices.Concat(v.Files, v.Set, v.SetString, v.SetJSON, v.SetFile, v.SetLiteral)) > 0
}

// shareReleaseValues gives each job of a listed release the values of the other releases of its chart, since a fix
// to the chart must work for all of them.
func shareReleaseValues(jobs []Job, tasks []Task) {
	byChart := map[string]engine.ValueSets{}
	for i, job := range jobs {
		if label, chart := tasks[job.Task].Label, job.Input.Chart; label != "" {
			if byChart[chart] == nil {
				byChart[chart] = engine.ValueSets{}
			}
			byChart[chart].Add(label, job.Values)
			jobs[i].OtherValues = byChart[chart]
		}
	}
}
