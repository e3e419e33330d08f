// Package argocd turns Argo CD's Applications and ApplicationSets into targets, as Argo CD would.
package argocd

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/download"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

var (
	applicationKind = deploy.Kind{Group: "argoproj.io", Name: "Application"}
	setKind         = deploy.Kind{Group: "argoproj.io", Name: "ApplicationSet"}
)

// A Controller turns the Applications and ApplicationSets of one repository into targets.
type Controller struct{ installation func() installation }

// Mentions implements [deploy.Controller].
func (*Controller) Mentions(text string) bool { return strings.Contains(text, "argoproj.io/v1alpha1") }

// Kinds implements [deploy.Controller].
func (*Controller) Kinds() []deploy.Kind { return []deploy.Kind{applicationKind, setKind} }

// Start implements [deploy.Controller].
func (c *Controller) Start(scope *deploy.Scope) deploy.Reconciler {
	if c.installation == nil {
		c.installation = sync.OnceValue(func() installation { return findInstallation(scope.Repository) })
	}
	return &cluster{Scope: scope, installation: c.installation}
}

// A cluster holds Argo CD's state while it processes one [deploy.Scope], which represents one cluster.
type cluster struct {
	*deploy.Scope
	// installation returns Argo CD's version and settings. It reads the whole repository, so it is only called where
	// the answer matters.
	installation func() installation
	// seen counts the targets whose objects have been searched for Applications.
	seen int
}

// Reconcile implements [deploy.Reconciler].
func (c *cluster) Reconcile() {
	parents := c.Targets[c.seen:]
	c.seen = len(c.Targets)
	for _, parent := range parents {
		if parent.Operation.By == applier.ArgoCDSets {
			continue // sync has already processed this ApplicationSet's Applications
		}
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
		c.syncSources(t)
	default:
		t.Operation = operation.Operation{
			By:        applier.ArgoCDSets,
			Namespace: parent.NamespaceOf(object),
			Prune:     !object.Is("spec", "syncPolicy", "preserveResourcesOnDeletion"),
		}
		for _, generated := range (set{cluster: c, target: t, spec: object.Get("spec")}).generate() {
			if !deploy.IsUnknown(generated.Text("metadata", "name")) {
				t.Objects = append(t.Objects, generated)
			}
			c.sync(t, generated)
		}
	}
}

// An application holds the state for building one source of an Application.
type application struct {
	*cluster
	target *deploy.Target
	source placed.Value
	// refs maps "$name" to the source with that ref.
	refs map[string]placed.Value
}

// syncSources builds a target for each source of an Application. The first source uses the given target.
func (c *cluster) syncSources(first *deploy.Target) {
	spec := first.Declared.Get("spec")
	sources := spec.Items("sources")
	if sources == nil && spec.Get("source").Exists() {
		sources = []placed.Value{withoutEmptyBlocks(spec.Get("source"))}
	} else if hydrated := spec.Get("sourceHydrator", "drySource"); sources == nil && hydrated.Exists() {
		sources = []placed.Value{hydrated}
	}
	refs := refsOf(first, sources)
	sources = slices.DeleteFunc(sources, func(source placed.Value) bool {
		return source.Text("ref") != "" && source.Text("path") == "" && source.Text("chart") == ""
	})
	for i, source := range sources {
		t := first
		if i > 0 {
			t = c.Sibling(first)
			t.Name += fmt.Sprintf(", source %d", i+1)
		}
		t.Helm, t.Operation = 4, operationOf(spec)
		t.Destination = destinationOf(spec)
		(&application{c, t, source, refs}).build()
		t.Decrypt() // a plugin on the repo server may decrypt SOPS files
		c.Index(t)
	}
	checkDestination(first)
}

func operationOf(spec placed.Value) operation.Operation {
	has := func(option string) bool { return slices.Contains(spec.Texts("syncPolicy", "syncOptions"), option) }
	return operation.Operation{
		By:                 applier.ArgoCD,
		Namespace:          spec.Text("destination", "namespace"),
		ServerSide:         fmt.Sprint(has("ServerSideApply=true")),
		ForceConflicts:     true,
		TakeOwnership:      true,
		ForceReplace:       has("Replace=true"),
		NoDefaultNamespace: spec.Get("destination").Exists() && spec.Text("destination", "namespace") == "",
		NoValidation:       has("Validate=false"),
		CreateNamespace:    has("CreateNamespace=true"),
		Prune:              spec.Is("syncPolicy", "automated", "prune") && !has("Prune=false"),
	}
}

func gitSourceOf(source placed.Value) deploy.GitSource {
	revision := cmp.Or(source.Text("targetRevision"), source.Text("revision"))
	return deploy.GitSource{URL: source.Text("repoURL"), Revision: revision, At: source.Get("repoURL")}
}

func (a *application) build() {
	t := a.target
	if !a.isComplete() {
		return
	} else if a.source.Text("chart") != "" || isOCI(a.source) {
		a.remote()
		return
	}
	folder, isHere := a.Find(t, gitSourceOf(a.source), a.source.Text("path"), a.pathOrigin())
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

// pathOrigin returns the field to edit if the source's path does not exist. That is the path itself, unless the first
// folder that is missing was filled in from one value of an ApplicationSet's generators.
func (a *application) pathOrigin() placed.Value {
	written, set := a.source.Get("path"), a.target.Parent.Declared
	if !setKind.Matches(set) {
		return written
	}
	folder := "."
	for name := range strings.SplitSeq(written.Text(), "/") {
		if folder = path.Join(folder, name); a.IsFolder(folder) {
			continue
		}
		var origins []placed.Value
		generators := set.Get("spec", "generators")
		for key, value := range fieldpath.Walk(generators.Data) {
			if slices.Contains(strings.Split(fieldpath.As[string](value), "/"), name) {
				origins = append(origins, generators.At(key))
			}
		}
		if len(origins) == 1 {
			return origins[0]
		}
		break
	}
	return written
}

func isOCI(source placed.Value) bool { return strings.HasPrefix(source.Text("repoURL"), "oci://") }

// remote builds a source that is in a Helm repository or a registry. A URL that starts with oci:// is the chart's full
// address, and the chart field is ignored. Argo CD appends the chart's name only to a registry URL without a scheme.
func (a *application) remote() {
	t, url, name := a.target, strings.TrimRight(a.source.Text("repoURL"), "/"), a.source.Text("chart")
	tool, isValid := a.statedTool()
	if !isValid {
		return
	} else if name == "" && tool != "helm" {
		t.Fail(rule.UncheckedSource, a.source.Get("repoURL"),
			t.Name+" was not checked: its files are in "+download.ShownURL(url), "")
		return
	}
	chart := deploy.Chart{
		At:     a.source.Get("chart"),
		Remote: deploy.Remote{URL: url, Name: name, Version: a.source.Text("targetRevision")},
	}
	if last := path.Base(url); isOCI(a.source) {
		chart.At = a.source.Get("repoURL")
		chart.Remote.URL, chart.Remote.Name = strings.TrimSuffix(url, "/"+last), last
		if !strings.Contains(last, name) {
			t.Note("Argo CD does not add the chart %s to %s; if that is not the chart's own address, remove oci://",
				name, download.ShownURL(url))
		}
	} else if !strings.Contains(url, "://") {
		chart.Remote.URL = "oci://" + url
	}
	a.helm(chart)
}

// applyOverrides merges the .argocd-source files in the source's folder into the source. Those files can change a
// tool's options, but not repoURL or path.
func (a *application) applyOverrides() {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + a.name() + ".yaml"} {
		file := path.Join(a.target.Folder, name)
		if !a.IsFile(file) {
			continue
		}
		a.target.Files = append(a.target.Files, file)
		documents, _ := a.Documents(file)
		if len(documents) == 0 {
			continue
		} else if documents[0].Broken() {
			a.target.Unreadable = append(a.target.Unreadable, documents[0])
			a.target.Incomplete = true
			continue
		}
		for _, tool := range tools {
			if block := placed.Of(documents[0]).Get(tool); block.Exists() {
				a.source = a.source.With(tool, a.source.Get(tool).Merge(block))
			}
		}
	}
}

func (a *application) name() string { return a.target.Declared.Text("metadata", "name") }
