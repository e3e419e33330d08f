package engine

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// RequiredKeys is how many of the keys apiVersion, kind, metadata and spec (or data) a document needs to count as
// a Kubernetes manifest, rather than other YAML such as a values file.
type RequiredKeys int

// The levels of strictness. With TwoKeys, a manifest still counts if one or two of its keys are misspelt.
const (
	TwoKeys RequiredKeys = iota + 2
	ThreeKeys
)

// HasManifest reports whether a file holds Kubernetes objects, given its documents. It returns false for a template
// from which another tool makes manifests.
func (required RequiredKeys) HasManifest(documents []*renderer.Document) bool {
	isManifest := func(d *renderer.Document) bool { return manifestKeys(d) >= int(required) }
	return slices.ContainsFunc(documents, isManifest) && !slices.ContainsFunc(documents, isTemplate)
}

// NotManifestNote returns the note that says that a file was not checked, because it holds no Kubernetes objects.
func NotManifestNote(name string) finding.Note {
	return finding.NoteAbout(name, "was left out: it is not a Kubernetes manifest",
		"were left out: they are not Kubernetes manifests")
}

var (
	// keyInText finds a manifest's top-level keys in text that does not parse: at the start of a line, or in braces.
	keyInText = regexp.MustCompile(`(?m)(?:^|[{,]\s*)"?(apiVersion|kind|metadata|spec|data)"?\s*:`)
	// templateMark matches the syntax of Go templates, Jinja, ERB, ytt and Terraform, and a variable that
	// stands for whole lines.
	templateMark = regexp.MustCompile(`(?m)\{\{|\{%|<%|%\{|^\s*#@|^\s*\$\{?\w`)
	// unquotedAction matches a value that starts with {{, which YAML reads as a map in a map.
	unquotedAction = regexp.MustCompile(`(?m)^[\s-]*(?:[\w./-]+: +)?\{\{.*\}\}\s*$`)
	apiVersion     = regexp.MustCompile(`^(?:.*/)?[vV]`)
)

// isTemplate reports whether a document is the input of a template engine, and not a finished manifest.
func isTemplate(d *renderer.Document) bool {
	if !d.Broken() {
		return strings.Contains(d.Text, "#@ load(") || strings.Contains(d.Text, ": #@ ")
	}
	// A manifest may hold a template as text, such as an alert's summary, and be broken somewhere else.
	offset, _ := d.Defect()
	before := d.Text[:min(offset, len(d.Text))]
	line, _, _ := strings.Cut(d.Text[strings.LastIndex(before, "\n")+1:], "\n")
	hasBlock := strings.Contains(d.Text, ": |") || strings.Contains(d.Text, ": >")
	return templateMark.MatchString(line) || !hasBlock && unquotedAction.MatchString(d.Text)
}

// manifestKeys counts the usual top-level keys of a manifest in a document. It returns 0 without apiVersion or kind.
func manifestKeys(d *renderer.Document) int {
	found := map[string]bool{}
	if d.Broken() {
		if isList.MatchString(d.Text) { // such as a playbook or a JSON patch
			return 0
		}
		for _, match := range keyInText.FindAllStringSubmatch(strings.TrimSpace(d.Text), -1) {
			found[match[1]] = true
		}
	} else if object := d.Object(); !isForOtherTool(object) {
		for _, key := range []string{"apiVersion", "kind", "metadata", "spec", "data", "items"} {
			if object[key] != nil && (key != "items" || strings.HasSuffix(d.Head().Kind, "List")) {
				found[key] = true
			}
		}
	}
	if !found["apiVersion"] && !found["kind"] {
		return 0
	}
	return len(found)
}

// isList matches a document whose first content is an item of a list.
var isList = regexp.MustCompile(`^(?:\s*(?:#.*|---.*)?\n)*\s*(?:- |\[)`)

// toolGroups are API groups, with their subgroups, that only appear in the files of command-line tools and daemons.
var toolGroups = []string{
	"backstage.io", "builtin", "chainsaw.kyverno.io", "cli.kyverno.io", "config.k8s.io", "ctlptl.dev", "eksctl.io",
	"k0sctl.k0sproject.io", "k3d.io", "kind.x-k8s.io", "kops.k8s.io", "kpt.dev", "kubeadm.k8s.io", "kuttl.dev",
	"score.dev", "skaffold", "tanka.dev", "viaduct.ai", "audit.k8s.io",
}

// isForOtherTool reports whether a document that looks like an object is never sent to a cluster.
func isForOtherTool(object map[string]any) bool {
	api, isText := object["apiVersion"].(string)
	kind := fieldpath.As[string](object, "kind")
	group := strings.TrimSuffix(api, "/"+path.Base(api))
	isToolGroup := func(tool string) bool { return group == tool || strings.HasSuffix(group, "."+tool) }
	annotations := fieldpath.As[map[string]any](object, "metadata", "annotations")
	switch {
	case slices.ContainsFunc(toolGroups, isToolGroup),
		annotations["config.kubernetes.io/function"] != nil,
		annotations["config.kubernetes.io/local-config"] == "true",
		kind == "Kustomization" && object["spec"] == nil, // kustomize's own file
		kind == "Config" && api == "v1":                  // a kubeconfig
		return true
	case object["metadata"] != nil, object["items"] != nil, object["apiVersion"] == nil:
		return false
	}
	// Without metadata, only the kinds that are built into Kubernetes are likely to be meant for a cluster.
	isCustom := strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
	return !isText || kind == "" || !apiVersion.MatchString(api) || isCustom && object["spec"] == nil
}
