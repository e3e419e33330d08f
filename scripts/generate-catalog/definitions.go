package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"helm-validate/scripts/internal/module"
)

// A definition holds the fields of a CustomResourceDefinition that the catalog keeps.
type definition struct {
	Kind string
	Spec struct {
		Group, Scope string
		Names        struct{ Kind string }
		Versions     []struct {
			Name               string
			Served, Deprecated bool
			Subresources       map[string]any
			Schema             struct{ OpenAPIV3Schema *schema }
		}
	}
}

// A kind is one version of a CRD in one release of its project.
type kind struct {
	name, version    string
	project, release string
	scope, state     string
	subresources     map[string]any
	schema           *schema
}

// kinds returns each version of each CRD in the source.
func (s source) kinds() ([]kind, error) {
	folder, err := module.Download(s.module)
	if err != nil {
		return nil, err
	}
	var kinds []kind
	for pattern := range strings.FieldsSeq(s.files) {
		files, err := filepath.Glob(filepath.Join(folder, pattern))
		if err != nil || files == nil {
			return nil, fmt.Errorf("no file matches %s", pattern)
		}
		for _, file := range files {
			crds, err := readDefinitions(file)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			for _, crd := range crds {
				kinds = append(kinds, s.versionsOf(crd)...)
			}
		}
	}
	return kinds, nil
}

// includeAction matches the template action with which a CRD that is written for a chart adds the chart's labels.
var includeAction = regexp.MustCompile(`\{\{- include .*\}\}`)

func readDefinitions(file string) ([]definition, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var crds []definition
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(includeAction.ReplaceAll(content, nil)))
	for {
		var crd definition
		switch err := decoder.Decode(&crd); {
		case errors.Is(err, io.EOF):
			return crds, nil
		case err != nil:
			return nil, err
		case crd.Kind == "CustomResourceDefinition":
			crds = append(crds, crd)
		}
	}
}

func (s source) versionsOf(crd definition) []kind {
	_, moduleVersion, _ := strings.Cut(s.module, "@")
	var kinds []kind
	for _, version := range crd.Spec.Versions {
		k := kind{
			name:         crd.Spec.Group + "/" + crd.Spec.Names.Kind,
			version:      version.Name,
			project:      s.project,
			release:      cmp.Or(s.release, moduleVersion),
			scope:        crd.Spec.Scope,
			state:        "served",
			subresources: version.Subresources,
			schema:       version.Schema.OpenAPIV3Schema,
		}
		if !version.Served {
			k.state = "retired"
		} else if version.Deprecated {
			k.state = "deprecated"
		}
		k.schema.dropStatus()
		k.schema.makeNullableOptional()
		if crd.Spec.Group == "notification.toolkit.fluxcd.io" {
			k.schema.allowOperatorKinds()
		}
		kinds = append(kinds, k)
	}
	return kinds
}
