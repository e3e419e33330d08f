package argocd

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
)

// This file has the rules by which Argo CD refuses an Application's spec, and those that choose a source's tool.

// tools are the fields of a source that select the tool which builds it.
var tools = []string{"helm", "kustomize", "directory", "plugin"}

var validRef = regexp.MustCompile(`^[\w-]+$`)

// refsOf maps "$name" to the source with that ref. Argo CD ignores ref if an Application has only one source.
func refsOf(t *deploy.Target, sources []placed.Value) map[string]placed.Value {
	refs := map[string]placed.Value{}
	for _, source := range sources {
		switch ref := source.Get("ref"); {
		case ref.Text() == "" || len(sources) == 1:
			continue
		case !validRef.MatchString(ref.Text()):
			t.Fail(rule.InvalidBuild, ref, "a ref may only have letters, digits, - and _", "")
		case refs["$"+ref.Text()].Exists():
			t.Failf(rule.InvalidBuild, ref, "two sources of %s have ref: %s", t.Name, ref.Text())
		}
		refs["$"+source.Text("ref")] = source
	}
	return refs
}

// destinationOf returns the URL or the name of an Application's cluster, or "" for the one that Argo CD runs in.
func destinationOf(spec placed.Value) string {
	destination := cmp.Or(spec.Text("destination", "server"), spec.Text("destination", "name"))
	if destination == "in-cluster" || strings.HasPrefix(destination, "https://kubernetes.default.svc") {
		return ""
	}
	return destination
}

func checkDestination(t *deploy.Target) {
	destination := t.Declared.Get("spec", "destination")
	name, server := destination.Text("name"), destination.Text("server")
	switch {
	case !destination.Exists(), deploy.IsUnknown(name + server): // the CRD requires a destination
	case name == "" && server == "":
		t.Fail(rule.InvalidBuild, destination, "the destination of "+t.Name+" has neither a name nor a server",
			"for the cluster that Argo CD runs in, add name: in-cluster")
	case name != "" && server != "":
		t.Fail(rule.InvalidBuild, destination.Get("server"),
			"the destination of "+t.Name+" has both a name and a server", "remove one of them")
	}
}

// isComplete reports whether the source says where its files are. If not, it records a failure.
func (a *application) isComplete() bool {
	t, source := a.target, a.source
	switch {
	case source.Text("repoURL") == "":
		t.Failf(rule.InvalidBuild, source, "a source of %s has no repoURL", t.Name)
	case source.Text("path") == "" && source.Text("chart") == "":
		t.Fail(rule.InvalidBuild, source.Get("path"), "a source of "+t.Name+" has neither a path nor a chart",
			"for the top of the repository, write path: .")
	case source.Text("chart") != "" && source.Text("targetRevision") == "":
		t.Fail(rule.InvalidBuild, source.Get("chart"), "a source of "+t.Name+" has a chart, but no targetRevision",
			"set it to the chart's version")
	case source.Text("chart") == "" && path.IsAbs(source.Text("path")):
		t.Fail(rule.InvalidBuild, source.Get("path"), "the path of "+t.Name+" is absolute, which Argo CD refuses",
			"write "+path.Join(".", source.Text("path")))
	default:
		return true
	}
	return false
}

// kustomizeModifiers are the options that only change how other options work.
var kustomizeModifiers = []string{
	"forceCommonLabels", "forceCommonAnnotations", "commonAnnotationsEnvsubst", "labelWithoutSelector",
	"labelIncludeTemplates",
}

// withoutEmptyBlocks removes the helm, kustomize and directory blocks that set nothing. Argo CD does that to
// spec.source, but not to the items of spec.sources.
func withoutEmptyBlocks(source placed.Value) placed.Value {
	for _, tool := range []string{"helm", "kustomize", "directory"} {
		block := source.Get(tool)
		isSet := func(key string) bool { return !isZero(block.Get(key)) && !slices.Contains(kustomizeModifiers, key) }
		if block.Exists() && !slices.ContainsFunc(block.Keys(), isSet) && !block.Get("valuesObject").Exists() {
			source = source.Becomes(fieldpath.New(tool).Without(source.Data))
		}
	}
	return source
}

// isZero reports whether a value is missing, empty, false, zero, or a map of such values.
func isZero(v placed.Value) bool {
	if _, isMap := v.Data.(map[string]any); isMap {
		return !slices.ContainsFunc(v.Keys(), func(key string) bool { return !isZero(v.Get(key)) })
	}
	return v.Items() == nil && (v.Text() == "" || v.Data == any(false) || v.Data == any(int64(0)))
}

// statedTool returns the tool that the source has a block for, or "". If the source has several such blocks, statedTool
// records a failure.
func (a *application) statedTool() (tool string, isValid bool) {
	for _, other := range tools {
		if block := a.source.Get(other); block.Exists() && tool != "" {
			a.target.Failf(rule.InvalidBuild, block, "a source of %s has both %s and %s", a.target.Name, tool, other)
			return "", false
		} else if block.Exists() {
			tool = other
		}
	}
	return tool, true
}

// tool returns the name of the tool that builds the source's folder. If the settings contradict each other or the
// folder, it records a failure and returns "".
func (a *application) tool() string {
	t := a.target
	hasKustomization := kustomize.FileIn(a.Repository, t.Folder) != ""
	switch stated, isValid := a.statedTool(); {
	case !isValid:
	case stated == "helm" && !a.IsChart(t.Folder):
		t.Failf(rule.InvalidBuild, a.source.Get("path"), "%s has settings for Helm, and %s has no Chart.yaml", t.Name,
			a.source.Text("path"))
	case stated == "kustomize" && !hasKustomization:
		t.Failf(rule.InvalidBuild, a.source.Get("path"),
			"%s has settings for kustomize, and %s has no kustomization.yaml", t.Name, a.source.Text("path"))
	case stated != "":
		return stated
	case hasKustomization:
		return "kustomize"
	case a.IsChart(t.Folder):
		return "helm"
	default:
		return "directory"
	}
	return ""
}
