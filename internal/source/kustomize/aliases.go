package kustomize

import (
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// kustomize expands YAML aliases with no limit, so a small file could take all memory. This file enforces a limit.

// anchorOrEscape holds the characters that can start an anchor, directly or as an escape in a nested string.
const anchorOrEscape = `&\`

// An aliasError says where the aliases of a build exceed the limit.
type aliasError struct {
	at     renderer.Place
	reason string
}

func (e *aliasError) Error() string { return e.reason }

func (e *aliasError) failure() *renderer.Failure {
	origin := renderer.Origin{Place: e.at}
	return &renderer.Failure{Rule: renderer.InvalidYAML, Message: "invalid YAML: " + e.reason, Origin: origin}
}

// An aliasGuard counts the aliases in everything that one kustomize run reads, and records where they first
// exceed the limit.
type aliasGuard struct {
	budget yamldoc.AliasBudget
	excess *aliasError
}

// checkFile counts the aliases in a file.
func (g *aliasGuard) checkFile(file *renderer.File) {
	if g.excess != nil {
		return
	}
	if failure := g.budget.Spend(file.Text); failure != nil {
		g.excess = &aliasError{renderer.Place{File: file, Start: failure.Offset, End: failure.Offset}, failure.Reason}
	}
}

// checkInline counts the aliases in the patches and plugins that a kustomization or a plugin holds as strings.
func (g *aliasGuard) checkInline(holder placed.Value) {
	for path, value := range fieldpath.Walk(holder.Data) {
		if g.excess != nil {
			return
		}
		if text, isText := value.(string); isText && !isLiteral(path) {
			if reason := g.spendOnText(text); reason != "" {
				g.excess = &aliasError{holder.At(path).Spot().Place(), reason}
			}
		}
	}
}

// isLiteral reports whether a path is in a generator's literals, which kustomize does not parse.
func isLiteral(path fieldpath.Path) bool { return path.Field() == "literals" }

// spendOnText counts the aliases in a string and in YAML nested inside it, such as the patch of an inline plugin.
// It returns why the limit is exceeded, or "".
func (g *aliasGuard) spendOnText(text string) (reason string) {
	if failure := g.budget.Spend(text); failure != nil {
		return failure.Reason
	}
	if !isInline(text) || !strings.ContainsAny(text, anchorOrEscape) {
		return ""
	}
	for _, document := range placed.Read(textfile.New("", text)) {
		if document.Text("kind") == "ConfigMap" || document.Text("kind") == "Secret" {
			continue // kustomize does not parse their data
		}
		for path, value := range fieldpath.Walk(document.Data) {
			if inner, isText := value.(string); isText && len(path) > 0 && !isLiteral(path) && reason == "" {
				reason = g.spendOnText(inner)
			}
		}
	}
	return reason
}

// checkRead counts the aliases in a file that kustomize is about to read.
func (b *build) checkRead(g *aliasGuard, file *renderer.File) {
	if !strings.ContainsAny(file.Text, anchorOrEscape) {
		return
	}
	g.checkFile(file)
	// A plugin's configuration, or a patch of one, can hold patches as text.
	if g.excess == nil && b.uses("generators", "transformers", "validators") {
		for _, document := range placed.Read(file) {
			if !document.Get("apiVersion").Exists() || document.Text("apiVersion") == konfig.BuiltinPluginApiVersion {
				g.checkInline(document)
			}
		}
	}
}
