package kustomize

import (
	"bytes"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// kustomize expands YAML aliases with no limit, so a small file could take all memory.

// anchorOrEscape has the characters without which no text inside a text can have an anchor.
const anchorOrEscape = `&\`

// An aliasError says where the aliases of a build pass the limit.
type aliasError struct {
	at     renderer.Place
	reason string
}

func (e *aliasError) Error() string { return e.reason }

func (e *aliasError) failure() *renderer.Failure {
	origin := renderer.Origin{Place: e.at}
	return &renderer.Failure{Rule: renderer.InvalidYAML, Message: "invalid YAML: " + e.reason, Origin: origin}
}

// An aliasGuard sees all that one run of kustomize reads, and keeps the first excess.
type aliasGuard struct {
	budget yamldoc.AliasBudget
	excess *aliasError
}

// checkFile looks at the documents of a file.
func (g *aliasGuard) checkFile(file *renderer.File) {
	if g.excess != nil {
		return
	}
	if failure := g.budget.Spend(file.Text); failure != nil {
		g.excess = &aliasError{renderer.Place{File: file, Start: failure.Offset, End: failure.Offset}, failure.Reason}
	}
}

// checkInline looks at the patches and plugins that a kustomization or a plugin holds as text.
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

// isLiteral recognises the data of a generator, which kustomize does not parse.
func isLiteral(path fieldpath.Path) bool { return path.Field() == "literals" }

// spendOnText goes on into the texts of a text, as in the patch of an inline plugin.
func (g *aliasGuard) spendOnText(text string) (reason string) {
	if failure := g.budget.Spend(text); failure != nil {
		return failure.Reason
	}
	if !isInline(text) || !strings.ContainsAny(text, anchorOrEscape) {
		return ""
	}
	for _, document := range placed.Read(renderer.NewFile("", text)) {
		if document.Text("kind") == "ConfigMap" || document.Text("kind") == "Secret" {
			continue // a patch of their data
		}
		for path, value := range fieldpath.Walk(document.Data) {
			if inner, isText := value.(string); isText && len(path) > 0 && !isLiteral(path) && reason == "" {
				reason = g.spendOnText(inner)
			}
		}
	}
	return reason
}

// checkRead looks at a file that kustomize is about to read.
func (b *build) checkRead(g *aliasGuard, file string, content []byte) {
	if !bytes.ContainsAny(content, anchorOrEscape) {
		return
	}
	text := renderer.NewFile(b.Repository.Name(file), string(content))
	g.checkFile(text)
	// A plugin's configuration, or a patch of one, can hold patches as text.
	if g.excess == nil && b.uses("generators", "transformers", "validators") {
		for _, document := range placed.Read(text) {
			if !document.Get("apiVersion").Exists() || document.Text("apiVersion") == konfig.BuiltinPluginApiVersion {
				g.checkInline(document)
			}
		}
	}
}
