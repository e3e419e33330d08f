package engine

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/renderer"
)

// RequiredKeys is how many of the keys apiVersion, kind and metadata a document needs to count as a
// Kubernetes manifest, rather than other YAML such as a values file.
type RequiredKeys int

// The levels of strictness.
const (
	AnyKey RequiredKeys = iota + 1
	TwoKeys
	AllKeys
)

// HasManifest reports whether any of a file's documents is a manifest.
func (required RequiredKeys) HasManifest(documents []*renderer.Document) bool {
	return slices.ContainsFunc(documents, func(d *renderer.Document) bool { return manifestKeys(d) >= int(required) })
}

// keyInText finds one of the keys in text that does not parse: at the start of a line, or in braces.
var keyInText = regexp.MustCompile(`(?m)(?:^|[{,]\s*)"?(apiVersion|kind|metadata)"?\s*:`)

func manifestKeys(d *renderer.Document) int {
	found := map[string]bool{}
	if d.Broken() {
		for _, match := range keyInText.FindAllStringSubmatch(strings.TrimSpace(d.Text), -1) {
			found[match[1]] = true
		}
		return len(found)
	}
	object := d.Object()
	if object["kind"] == "Kustomization" && object["spec"] == nil { // kustomize's own file
		return 0
	}
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		if object[key] != nil {
			found[key] = true
		}
	}
	return len(found)
}
