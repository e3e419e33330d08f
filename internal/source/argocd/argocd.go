// Package argocd turns Argo CD's Applications and ApplicationSets into targets, as Argo CD would.
package argocd

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
)

var (
	applicationKind = deploy.Kind{Group: "argoproj.io", Name: "Application"}
	setKind         = deploy.Kind{Group: "argoproj.io", Name: "ApplicationSet"}
)

// Controller follows Applications and ApplicationSets.
type Controller struct{}

// Mentions implements [deploy.Controller].
func (Controller) Mentions(text string) bool { return strings.Contains(text, "argoproj.io/v1alpha1") }

// Kinds implements [deploy.Controller].
func (Controller) Kinds() []deploy.Kind { return []deploy.Kind{applicationKind, setKind} }

// Start implements [deploy.Controller].
func (Controller) Start(scope *deploy.Scope) deploy.Reconciler { return &cluster{Scope: scope} }

// A cluster is the state of Argo CD in one scope.
type cluster struct {
	*deploy.Scope
	// seen counts the targets whose objects have been searched for Applications.
	seen int
}

// Reconcile implements [deploy.Reconciler].
func (c *cluster) Reconcile() {
	parents := c.Targets[c.seen:]
	c.seen = len(c.Targets)
	for _, parent := range parents {
		for _, object := range parent.Objects {
			if applicationKind.Matches(object) || setKind.Matches(object) {
				c.sync(parent, object)
			}
		}
	}
}

// Finish implements [deploy.Reconciler].
func (*cluster) Finish() {}

// sync adds the targets of an Application or an ApplicationSet.
func (c *cluster) sync(parent *deploy.Target, object placed.Value) {
	switch t := c.Declare(parent, object); {
	case t == nil:
	case object.Text("kind") == applicationKind.Name:
		syncSources(c.Scope, t)
	default:
		t.Operation.Prune = !object.Is("spec", "syncPolicy", "preserveResourcesOnDeletion")
		for _, generated := range generate(c.Repository, t) {
			c.sync(t, generated)
		}
	}
}

// An application holds the state for building one source of an Application.
type application struct {
	*deploy.Repository
	target *deploy.Target
	source placed.Value
	// refs maps "$name" to the source with that ref.
	refs map[string]placed.Value
}

// syncSources builds a target for each source of an Application. The first source uses the given target.
func syncSources(scope *deploy.Scope, first *deploy.Target) {
	spec := first.Declared.Get("spec")
	sources := spec.Items("sources")
	if sources == nil && spec.Get("source").Exists() {
		sources = []placed.Value{spec.Get("source")}
	} else if hydrated := spec.Get("sourceHydrator", "drySource"); sources == nil && hydrated.Exists() {
		sources = []placed.Value{hydrated}
	}
	refs := map[string]placed.Value{}
	for _, source := range sources {
		if source.Text("ref") != "" {
			refs["$"+source.Text("ref")] = source
		}
	}
	sources = slices.DeleteFunc(sources, func(source placed.Value) bool {
		return source.Text("ref") != "" && source.Text("path") == "" && source.Text("chart") == ""
	})
	for i, source := range sources {
		t := first
		if i > 0 {
			t = scope.Sibling(first)
			t.Name += fmt.Sprintf(", source %d", i+1)
		}
		t.Helm, t.Operation = 4, operationOf(spec)
		(&application{scope.Repository, t, source, refs}).build()
		t.Decrypt() // a plugin on the server may do that
		scope.Index(t)
	}
}

func operationOf(spec placed.Value) operation.Operation {
	has := func(option string) bool { return slices.Contains(spec.Texts("syncPolicy", "syncOptions"), option) }
	return operation.Operation{
		By:              applier.ArgoCD,
		Namespace:       spec.Text("destination", "namespace"),
		ServerSide:      fmt.Sprint(has("ServerSideApply=true")),
		ForceConflicts:  true,
		TakeOwnership:   true,
		ForceReplace:    has("Replace=true"),
		Recreate:        has("Force=true"),
		NoValidation:    has("Validate=false"),
		CreateNamespace: has("CreateNamespace=true"),
		Prune:           spec.Is("syncPolicy", "automated", "prune") && !has("Prune=false"),
	}
}

func gitSourceOf(source placed.Value) deploy.GitSource {
	revision := cmp.Or(source.Text("targetRevision"), source.Text("revision"))
	return deploy.GitSource{URL: source.Text("repoURL"), Revision: revision}
}

func (a *application) build() {
	t, url := a.target, strings.TrimRight(a.source.Text("repoURL"), "/")
	if chart := a.source.Get("chart"); chart.Text() != "" {
		if !strings.Contains(url, "://") {
			url = "oci://" + url
		}
		remote := deploy.Remote{URL: url, Name: chart.Text(), Version: a.source.Text("targetRevision")}
		a.helm(deploy.Chart{At: chart, Remote: remote})
		return
	} else if strings.HasPrefix(url, "oci://") && a.source.Get("helm").Exists() {
		remote := deploy.Remote{
			URL:     strings.TrimSuffix(url, "/"+path.Base(url)),
			Name:    path.Base(url),
			Version: a.source.Text("targetRevision"),
		}
		a.helm(deploy.Chart{At: a.source.Get("repoURL"), Remote: remote})
		return
	} else if strings.HasPrefix(url, "oci://") {
		t.Fail(rule.UncheckedSource, a.source.Get("repoURL"),
			t.Name+" was not checked: its files are in "+deploy.ShownURL(url), "")
		return
	}
	folder, isHere := a.Find(t, gitSourceOf(a.source), a.source.Text("path"), a.source.Get("path"))
	if !isHere {
		return
	} else if !a.IsFolder(folder) {
		t.Fail(rule.InvalidBuild, a.source.Get("path"),
			t.Name+" names "+a.source.Text("path")+", which is not a folder", "")
		return
	}
	t.Folder = folder
	a.applyOverrides()
	switch a.tool() {
	case "plugin":
		a.Walk(folder, func(file string, isFolder bool) bool { // a plugin may read any file in the folder
			if !isFolder {
				t.Files = append(t.Files, file)
			}
			return true
		})
		t.Fail(rule.UncheckedSource, a.source.Get("plugin"), t.Name+" was not checked: a plugin makes its objects", "")
	case "helm":
		a.helm(deploy.Chart{Path: folder, At: a.source.Get("path")})
	case "kustomize":
		a.kustomize()
	case "directory":
		a.directory()
	}
}

// applyOverrides merges the .argocd-source files in the source's folder into the source.
func (a *application) applyOverrides() {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + a.name() + ".yaml"} {
		if file := path.Join(a.target.Folder, name); a.IsFile(file) {
			a.target.Files = append(a.target.Files, file)
			for _, override := range a.Objects(file) {
				a.source = a.source.Merge(override)
			}
		}
	}
}

func (a *application) name() string { return a.target.Declared.Text("metadata", "name") }

// tool returns the name of the tool that builds the source's folder. If the settings contradict each other or the
// folder, it records a failure and returns "".
func (a *application) tool() string {
	t := a.target
	stated := slices.DeleteFunc([]string{"helm", "kustomize", "directory", "plugin"}, func(tool string) bool {
		// Argo CD ignores a block that sets nothing, except for the plugin block.
		block := a.source.Get(tool)
		isSet := func(key string) bool { return !isZero(block.Get(key)) }
		return !block.Exists() || tool != "plugin" && !slices.ContainsFunc(block.Keys(), isSet)
	})
	hasKustomization := kustomize.FileIn(a.Repository, t.Folder) != ""
	switch {
	case len(stated) > 1:
		t.Failf(rule.InvalidBuild, a.source.Get(stated[1]), "a source of %s has both %s and %s", t.Name, stated[0],
			stated[1])
	case slices.Contains(stated, "helm") && !a.IsChart(t.Folder):
		t.Failf(rule.InvalidBuild, a.source.Get("path"), "%s has settings for Helm, and %s has no Chart.yaml", t.Name,
			a.source.Text("path"))
	case slices.Contains(stated, "kustomize") && !hasKustomization:
		t.Failf(rule.InvalidBuild, a.source.Get("path"),
			"%s has settings for kustomize, and %s has no kustomization.yaml", t.Name, a.source.Text("path"))
	case len(stated) == 1:
		return stated[0]
	case hasKustomization:
		return "kustomize"
	case a.IsChart(t.Folder):
		return "helm"
	default:
		return "directory"
	}
	return ""
}

func isZero(v placed.Value) bool {
	return v.Keys() == nil && v.Items() == nil && (v.Text() == "" || v.Data == any(false))
}
