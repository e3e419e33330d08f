package gitops

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/source/deploy"
)

// Coverage returns what the unit's job checks, for an update of the baseline. The caller adds the report.
func (u *Unit) Coverage() ignore.Coverage {
	t := u.target
	c := ignore.Coverage{Input: u.input(), IsPlain: u.isPlain, IsDeployed: true, IsPartial: t.Incomplete}
	c.Files = slices.Concat(u.library.names(t.Files), u.library.originOf(t))
	if t.Release != nil && t.Release.Chart.Path != "" {
		c.Chart = u.library.Name(t.Release.Chart.Path)
	}
	return c
}

// input identifies the unit by its root, and by the way from there to its target.
func (u *Unit) input() (in ignore.Input) {
	root := u.target
	for ; root.Parent != nil; root = root.Parent {
		in.Via = slices.Compact(append(u.library.originOf(root), in.Via...))
	}
	if root.Release != nil {
		in.Path = root.Declared.File
		in.Values = u.library.ownNames(u.library.names(root.Files))
	} else if u.isPlain {
		in.Path = path.Dir(root.Name)
	} else {
		in.Path = strings.TrimSuffix(root.Name, " -e "+root.Environment)
		in.Name = root.Environment
	}
	return in
}

// originOf returns the names of the file that declares a target, of its folder and of its values files.
func (l *library) originOf(t *deploy.Target) []string {
	names := []string{t.Declared.File}
	if t.Folder != "" {
		names = append(names, l.Name(t.Folder))
	}
	if t.Release != nil {
		for _, layer := range t.Release.Layers {
			if layer.File != nil {
				names = append(names, layer.File.Path)
			}
		}
	}
	return l.ownNames(names)
}

// names returns the names of the files at some paths.
func (l *library) names(paths []string) (names []string) {
	for _, file := range paths {
		names = append(names, l.Name(file))
	}
	return names
}

// ownNames keeps the names of the files that are in the repository itself. The others differ between machines.
func (l *library) ownNames(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		_, isMounted := l.MountOf(name)
		_, err := fs.Stat(l.request.Files, name)
		return isMounted || err != nil || !fs.ValidPath(l.Path(name))
	})
}
