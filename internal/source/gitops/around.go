package gitops

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/textfile"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// MayLead reports whether a file may cause something to be deployed: it is a kustomization or a helmfile, or it
// mentions an API of Flux or Argo CD.
func MayLead(files fs.FS, name string) bool {
	content, _ := fs.ReadFile(files, name) // an unreadable file mentions nothing
	repository := &deploy.Repository{Location: deploy.Location{Top: filepath.Dir(name)}, Files: files}
	isEntry := func(builder deploy.Builder) bool { return builder.IsEntry(repository, filepath.Base(name)) }
	text := textfile.New(name, string(content)).Text
	return slices.ContainsFunc(newBuilders(Request{}), isEntry) || newControllers().mentions(text)
}

// Around is the reverse of [Discover], for editors: it returns a plan with the units that use a file or a chart,
// or nil if there are none. covers reports whether another file is used by these units and by no others.
//
// Without a git checkout, the repository is the workspace, or else the file's folder.
func Around(request Request, workspace string) (_ *Plan, covers func(name string) bool) {
	repository, _ := locateFrom(request.Files, workspace, filepath.Dir(request.Name), true)
	d, subject := newDiscovery(request, repository, "."), repository.Path(request.Name)
	d.survey.add(".")
	if d.survey.isEmpty() {
		return nil, nil
	}
	unbuilt := map[string]bool{}
	d.growTrees(func(c candidate) bool {
		wanted := c.declares || c.form == builderEntry && slices.Contains(c.files, subject)
		for _, file := range c.files {
			unbuilt[file] = unbuilt[file] || !wanted && c.form == builderEntry
		}
		return wanted
	})
	d.trees = slices.DeleteFunc(d.trees, func(t *tree) bool { return !t.isDeployed() })
	d.addUnits()

	all := d.plan.units
	d.plan.units = slices.DeleteFunc(slices.Clone(all), func(u *Unit) bool { return !u.uses(subject) })
	if len(d.plan.units) == 0 {
		return nil, nil
	}
	return d.plan, func(name string) bool {
		file := d.Path(name)
		users := slices.DeleteFunc(slices.Clone(all), func(u *Unit) bool { return !u.uses(file) })
		return len(users) > 0 && !unbuilt[file] && !slices.ContainsFunc(users, func(u *Unit) bool {
			return !slices.Contains(d.plan.units, u)
		})
	}
}

// uses reports whether the unit is built from a file or a chart.
func (u *Unit) uses(file string) bool {
	t, l := u.target, u.library
	isIt := func(name string) bool { return name != "" && l.Path(name) == file }
	switch {
	case l.IsChart(file):
		return t.Release != nil && t.Release.Chart.Path != "" &&
			slices.Contains(withLocalDependencies(l.Repository, t.Release.Chart.Path), file)
	case slices.Contains(t.Files, file) || isIt(t.Declared.File) && t.Parent != nil:
		return true
	case t.Release == nil:
		return false
	}
	// A patch or a generator's file shows up only in the places of individual values, which are slow to find. Skip that
	// search if the file is an ordinary manifest.
	mayPatch := t.Parent != nil && slices.Contains(t.Parent.Files, file) &&
		!slices.ContainsFunc(t.Parent.Objects, func(object placed.Value) bool {
			return isIt(object.File) && !kustomize.IsFile(file)
		})
	return slices.ContainsFunc(t.Release.Layers, func(layer deploy.Layer) bool {
		return layer.File != nil &&
			(isIt(layer.File.Path) || mayPatch && slices.ContainsFunc(writtenIn(layer.File), isIt))
	})
}

// writtenIn returns, for each line of a derived file, the name of the user's file that the end of the line comes from.
func writtenIn(file *renderer.File) (names []string) {
	for number := range strings.Count(file.Text, "\n") {
		line := file.Line(number + 1)
		line.Start = max(line.Start, line.End-1)
		if line.Written().File != nil {
			names = append(names, line.Written().File.Path)
		}
	}
	return names
}
