package gitops

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// MayLead reports whether a file can, by its own name or text, be a reason for a deployment.
func MayLead(files fs.FS, name string) bool {
	content, _ := fs.ReadFile(files, name) // one that cannot be read leads nowhere
	repository := &deploy.Repository{Location: deploy.Location{Top: filepath.Dir(name)}, Files: files}
	isEntry := func(builder deploy.Builder) bool { return builder.IsEntry(repository, filepath.Base(name)) }
	text := renderer.NewFile(name, string(content)).Text
	return slices.ContainsFunc(builders, isEntry) || newControllers().mentions(text)
}

// Around is [Discover] the other way round, for an editor: it returns the units that a file
// or a chart goes into, each in full, or nil if there are none. The test tells the other
// files that go into some of those units, and into no other.
//
// Without a git checkout, the repository is the workspace, or else the file's folder.
func Around(request Request, workspace string) (_ *Plan, covers func(name string) bool) {
	repository, _ := locateFrom(request.Files, workspace, filepath.Dir(request.Name), true)
	d, subject := newDiscovery(request, repository, "."), repository.Path(request.Name)
	if d.survey.add("."); d.survey.isEmpty() {
		return nil, nil
	}
	unbuilt := map[string]bool{}
	d.growTrees(func(c candidate) bool {
		wanted := c.declares || c.form == built && slices.Contains(c.files, subject)
		for _, file := range c.files {
			unbuilt[file] = unbuilt[file] || !wanted && c.form == built
		}
		return wanted
	})
	d.trees = slices.DeleteFunc(d.trees, func(t *tree) bool { return !t.isDeployed() })
	d.addUnits()

	all := d.plan.units
	d.plan.units = slices.DeleteFunc(slices.Clone(all), func(u *Unit) bool { return !u.takes(subject) })
	if len(d.plan.units) == 0 {
		return nil, nil
	}
	return d.plan, func(name string) bool {
		file := d.Path(name)
		takers := slices.DeleteFunc(slices.Clone(all), func(u *Unit) bool { return !u.takes(file) })
		return len(takers) > 0 && !unbuilt[file] && !slices.ContainsFunc(takers, func(u *Unit) bool { return !slices.Contains(d.plan.units, u) })
	}
}

// takes reports whether a file or a chart has a part in the unit.
func (u *Unit) takes(file string) bool {
	t, l := u.target, u.library
	isIt := func(name string) bool { return name != "" && l.Path(name) == file }
	switch {
	case l.IsChart(file):
		return t.Release != nil && t.Release.Chart.Path != "" && slices.Contains(withLocalDependencies(l.Repository, t.Release.Chart.Path), file)
	case slices.Contains(t.Files, file) || isIt(t.Declared.File) && t.Parent != nil:
		return true
	case t.Release == nil:
		return false
	}
	// A patch or a generator's file shows only in the places of single values, which take
	// time to find. They are not looked for in the file of an unrelated object.
	mayPatch := t.Parent != nil && slices.Contains(t.Parent.Files, file) &&
		!slices.ContainsFunc(t.Parent.Objects, func(object placed.Value) bool { return isIt(object.File) && !kustomize.IsFile(file) })
	return slices.ContainsFunc(t.Release.Layers, func(layer deploy.Layer) bool {
		return layer.File != nil && (isIt(layer.File.Path) || mayPatch && slices.ContainsFunc(writtenIn(layer.File), isIt))
	})
}

// writtenIn returns, for each line of a derived file, the name of the file that its end is from.
func writtenIn(file *renderer.File) (names []string) {
	for number := range strings.Count(file.Text, "\n") {
		line := file.Line(number + 1)
		if line.Start = max(line.Start, line.End-1); line.Written().File != nil {
			names = append(names, line.Written().File.Path)
		}
	}
	return names
}
