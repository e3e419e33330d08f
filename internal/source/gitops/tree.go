package gitops

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/argocd"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/flux"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// A tree is a root, with all the targets that it leads to.
type tree struct {
	*deploy.Scope
	candidate
	// shares has the targets that the request is about.
	shares map[*deploy.Target]share
	// isApplied is set if another tree turned out to hold this one, or to pass it over.
	isApplied bool
}

// A share says how much of a target the request names.
type share int

const (
	nothing share = iota
	some
	whole
)

// grow returns the tree of a candidate, or nil for a chart that deploys nothing of this repository.
func (d *discovery) grow(c candidate) *tree {
	root := d.root(c)
	t := &tree{Scope: deploy.NewScope(d.Repository, root), candidate: c}
	t.Nearby = d.nearby
	cluster := flux.NewCluster(t.Scope, d.ignores)
	for done := 0; done < len(t.Targets); {
		for _, target := range t.Targets[done:] {
			d.plan.library.addDeclarations(t.Scope, target)
		}
		cluster.Kustomize(slices.Clone(t.Targets[done:]))
		parents := slices.Clone(t.Targets[done:])
		done = len(t.Targets)
		cluster.Install(parents)
		argocd.Sync(t.Scope, parents)
	}
	cluster.CheckDependencies()
	if c.form == chart && !slices.ContainsFunc(t.Targets[1:], func(target *deploy.Target) bool { return target.Folder != "" }) {
		return nil
	} else if c.form == chart {
		doubtDefaults(t)
	}
	t.shares = d.sharesOf(t)
	return t
}

// doubtDefaults is for a root that is a chart. Nothing says with which values that is
// installed, so a declaration that its defaults spoil is no error.
func doubtDefaults(t *tree) {
	for _, target := range t.Targets[1:] {
		for _, failure := range target.Failures {
			if failure.Rule == rule.InvalidBuild && target.Parent.Parent == nil && failure.Origin.File != nil && deploy.Within(t.Path(failure.Origin.File.Path), t.folder) {
				failure.Rule, failure.Message = rule.UncheckedSource, fmt.Sprintf("%s was not checked: with the default values of its chart, %s", target.Name, failure.Message)
			}
		}
	}
}

func (d *discovery) root(c candidate) *deploy.Target {
	t := &deploy.Target{Name: d.Repository.Name(c.folder), Folder: c.folder, Operation: operation.Operation{Prune: true}}
	switch c.form {
	case chart:
		t.Declared = d.topOf(path.Join(c.folder, "Chart.yaml"))
		t.Release = &deploy.Release{Chart: deploy.Chart{Path: c.folder, At: t.Declared}}
	case kustomization:
		t.Declared = d.topOf(c.key())
		kustomize.Build(t, kustomize.Request{Repository: d.Repository, Folder: c.folder})
	case manifests:
		t.Declared, t.Files = d.topOf(c.key()), c.files
		for _, file := range c.files {
			documents, _ := d.Documents(file)
			t.Objects = append(t.Objects, d.Objects(file)...)
			t.Unreadable = append(t.Unreadable, slices.DeleteFunc(slices.Clone(documents), func(d *renderer.Document) bool { return !d.Broken() })...)
		}
	}
	for i, object := range t.Objects {
		t.Objects[i] = deploy.Decrypted(object)
	}
	if d.survey.hasFlux {
		flux.AllowVariables(t)
	}
	return t
}

func (d *discovery) topOf(file string) placed.Value {
	content, _ := d.File(file)
	return placed.Top(content, nil)
}

// isManifest tells what is meant for a cluster from the other YAML of a repository. Beside
// Flux or Argo CD that is mostly for other tools, some of which have an apiVersion and a kind too.
func (d *discovery) isManifest(file string) bool {
	documents, _ := d.Documents(file)
	is := slices.ContainsFunc(documents, func(document *renderer.Document) bool {
		if !d.hasControllers {
			return engine.IsManifest(document)
		}
		return !slices.ContainsFunc([]string{"apiVersion", "kind", "metadata"}, func(field string) bool {
			return document.Object()[field] == nil && (!document.Broken() || !strings.Contains("\n"+document.Text, "\n"+field+":"))
		})
	})
	if !is {
		d.others = append(d.others, file)
		d.Forget(file)
	}
	return is
}

// sharesOf picks the targets that are named, or declared in a file that is, and all below them.
func (d *discovery) sharesOf(t *tree) map[*deploy.Target]share {
	shares := map[*deploy.Target]share{}
	excluded := map[*deploy.Target]bool{}
	for _, target := range t.Targets {
		declaredIn := d.Path(target.Declared.File)
		switch parent := target.Parent; {
		case parent != nil && d.Excludes != nil && (excluded[parent] || d.Excludes(target.Declared.File) || target.Folder != "" && d.isExcluded(target.Folder)):
			excluded[target] = true
		case target.Folder != "" && d.isNamed(target.Folder), shares[parent] == whole, shares[parent] == some && d.concerns(declaredIn):
			shares[target] = whole
		case slices.ContainsFunc(target.Files, d.isNamed):
			shares[target] = some
		}
	}
	return shares
}

// concerns reports whether a file is named, or is a base of a kustomization that is.
func (d *discovery) concerns(file string) bool { return d.isNamed(file) || d.reached[file] }

// isDeployed is false for a tree that the request is not about, and for a plain folder.
func (t *tree) isDeployed() bool {
	return len(t.shares) > 0 && (t.form != manifests || len(t.Targets) > 1)
}

func (t *tree) appliesAll(files []string) bool {
	applied := map[string]bool{}
	for _, target := range t.Targets[1:] {
		for _, file := range target.Files {
			applied[file] = true
		}
	}
	return !slices.ContainsFunc(files, func(file string) bool { return !applied[file] })
}
