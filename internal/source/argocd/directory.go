package argocd

import (
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// directory adds the plain manifests in the source's folder to the target.
func (a *application) directory() {
	t, options := a.target, a.source.Get("directory")
	t.Recursive = options.Is("recurse")
	include, exclude := a.matcher(options.Get("include"), true), a.matcher(options.Get("exclude"), false)
	hasJsonnet := false
	a.Walk(t.Folder, func(file string, isFolder bool) bool {
		if inner := strings.TrimPrefix(file, t.Folder+"/"); isFolder || exclude(inner) || !include(inner) {
			return t.Recursive
		} else if slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(file)) {
			a.readManifests(file)
		}
		hasJsonnet = hasJsonnet || path.Ext(file) == ".jsonnet"
		return false
	})
	if hasJsonnet {
		t.Fail(rule.UncheckedSource, a.source.Get("path"), "the Jsonnet of "+t.Name+" was not checked", "")
	}
}

// matcher returns a function that matches names against a glob. If the pattern is empty, the function always returns
// ifEmpty.
func (a *application) matcher(pattern placed.Value, ifEmpty bool) func(string) bool {
	if pattern.Text() == "" {
		return func(string) bool { return ifEmpty }
	}
	compiled, err := glob.Compile(pattern.Text())
	if err != nil {
		a.target.Fail(rule.InvalidBuild, pattern, pattern.Text()+" is not a glob", "")
		return func(string) bool { return false }
	}
	return compiled.Match
}

func (a *application) readManifests(file string) {
	t := a.target
	documents, err := a.Documents(file)
	if err != nil {
		t.Fail(rule.InvalidBuild, a.source.Get("path"), err.Error(), "")
		return
	}
	text := a.Text(file)
	isObject := func(d *renderer.Document) bool { return d.Head().Kind != "" }
	looksLikeObjects := strings.Contains(text, "apiVersion:") && strings.Contains(text, "kind:") &&
		strings.Contains(text, "metadata:")
	switch {
	case strings.Contains(text, "+argocd:skip-file-rendering"):
		return
	case path.Ext(file) == ".json" && (len(documents) != 1 || !isObject(documents[0]) && !looksLikeObjects):
		content, _ := a.File(file)
		t.Files = append(t.Files, file)
		t.Fail(rule.InvalidBuild, placed.Top(content, nil),
			"Argo CD reads every JSON file as a manifest, and this is not one Kubernetes object",
			"move it, or name it in directory.exclude of "+t.Name)
		return
	case len(documents) == 0, !isObject(documents[0]) && !looksLikeObjects:
		return
	}
	t.Files = append(t.Files, file)
	t.AddDocuments(documents)
	t.Incomplete = t.Incomplete || len(t.Unreadable) > 0
}
