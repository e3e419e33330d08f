// Package kubeconform sets kubeconform up for comparisons, with strict schemas on local disk.
package kubeconform

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"helm-validate/internal/base/fieldpath"
)

// Command writes schemas to folder, and returns the shell command that runs kubeconform with them.
func Command(folder string) (string, error) {
	location := shellquote.Join(folder + "/{{.ResourceKind}}{{.KindSuffix}}.json")
	return "kubeconform -strict -ignore-missing-schemas -schema-location " + location, writeSchemas(folder)
}

// writeSchemas writes standalone, strict schemas like those in kubeconform's catalog, from the same OpenAPI data as
// our own schemas.
func writeSchemas(folder string) error {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/kubernetes").Output()
	if err != nil {
		return err
	}
	swagger := filepath.Join(strings.TrimSpace(string(module)), "api", "openapi-spec", "swagger.json")
	content, err := os.ReadFile(swagger)
	if err != nil {
		return err
	}
	var openAPI struct{ Definitions map[string]any }
	if err := json.Unmarshal(content, &openAPI); err != nil {
		return err
	}
	for _, definition := range openAPI.Definitions {
		kinds := fieldpath.As[[]any](definition, "x-kubernetes-group-version-kind")
		if len(kinds) != 1 {
			continue
		}
		group, version := fieldpath.As[string](kinds[0], "group"), fieldpath.As[string](kinds[0], "version")
		kind := strings.ToLower(fieldpath.As[string](kinds[0], "kind"))
		short, _, _ := strings.Cut(group, ".")
		schema, _ := json.Marshal(expand(definition, openAPI.Definitions, nil))
		name := strings.ReplaceAll(kind+"-"+short+"-"+version, "--", "-")
		if err := os.WriteFile(filepath.Join(folder, name+".json"), schema, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// expand returns a schema with its references inlined and unknown fields forbidden. open lists the
// definitions that are being expanded, to stop at a recursive one.
func expand(schema any, definitions map[string]any, open []string) map[string]any {
	if name, isReference := strings.CutPrefix(fieldpath.As[string](schema, "$ref"), "#/definitions/"); isReference {
		if slices.Contains(open, name) {
			return map[string]any{}
		} else if strings.HasSuffix(name, ".Quantity") || strings.HasSuffix(name, ".IntOrString") {
			return map[string]any{"type": []string{"string", "number", "null"}}
		}
		return expand(definitions[name], definitions, append(open, name))
	}
	expanded := maps.Clone(schema.(map[string]any))
	if kind, typed := expanded["type"].(string); typed {
		expanded["type"] = []string{kind, "null"}
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if inner := expanded[keyword]; inner != nil {
			expanded[keyword] = expand(inner, definitions, open)
		}
	}
	if properties, has := expanded["properties"].(map[string]any); has {
		inner := map[string]any{}
		for name, property := range properties {
			inner[name] = expand(property, definitions, open)
		}
		expanded["properties"], expanded["additionalProperties"] = inner, false
	}
	return expanded
}
