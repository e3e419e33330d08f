// Package schemastore finds the JSON Schemas of custom resources in the folders and
// catalogs that kubeconform and kubeval use.
package schemastore

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/vfs"
)

// A Store searches its locations in order, and caches the result for each kind.
type Store struct {
	locations []location
	found     once.PerKey[[3]string, *Schema]
}

// A location is one --schema-location: a template that turns a kind into the path or URL of its schema.
type location struct {
	pattern *template.Template
	// root is the folder or URL prefix that holds all the location's schemas. A $ref may not point outside it.
	root string
}

// standardLayout is what kubeconform appends to a location that names no .json file.
const standardLayout = "/{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}" +
	"/{{.ResourceKind}}{{.KindSuffix}}.json"

// New returns a Store for locations that are paths, URLs, or Go templates of either. It skips
// kubeconform's location "default", because those schemas are built in.
func New(patterns []string) (*Store, error) {
	store := &Store{}
	for _, pattern := range patterns {
		if pattern == "default" {
			continue
		}
		pattern = filepath.ToSlash(strings.TrimPrefix(pattern, "file://"))
		layouts := []string{pattern}
		if !strings.HasSuffix(pattern, "json") && !strings.Contains(pattern, "{{") {
			pattern = strings.TrimSuffix(pattern, "/")
			masterLayout := strings.Replace(standardLayout, "{{.NormalizedKubernetesVersion}}", "master", 1)
			layouts = []string{pattern + standardLayout, pattern + masterLayout}
		}
		for _, layout := range layouts {
			if err := store.add(layout); err != nil {
				return nil, fmt.Errorf("schema location %s: %w", pattern, err)
			}
		}
	}
	return store, nil
}

// add adds a location. It fails if the template is invalid, or if its local folder does not exist.
func (s *Store) add(layout string) error {
	pattern, err := template.New("").Option("missingkey=error").Parse(layout)
	if err != nil {
		return err
	}
	if err := pattern.Execute(io.Discard, variables("", "", "")); err != nil {
		return err
	}
	fixed, _, _ := strings.Cut(layout, "{{")
	root := fixed[:strings.LastIndex(fixed, "/")+1]
	if !download.IsURL(root) {
		if root, err = filepath.Abs(root); err != nil {
			return err
		}
		if _, err := os.Stat(root); err != nil {
			return err
		}
		root = strings.TrimSuffix(root, string(filepath.Separator)) + string(filepath.Separator)
	}
	s.locations = append(s.locations, location{pattern, root})
	return nil
}

// variables returns the fields that a location's template can use, which are the same as in kubeconform.
func variables(kubeVersion, apiVersion, kind string) map[string]string {
	group, version, named := strings.Cut(apiVersion, "/")
	short, _, _ := strings.Cut(group, ".")
	suffix := "-" + strings.ToLower(short)
	if named {
		suffix += "-" + strings.ToLower(version)
	}
	return map[string]string{
		"NormalizedKubernetesVersion": kubeVersion, "StrictSuffix": "-strict", "KindSuffix": suffix,
		"ResourceKind": strings.ToLower(kind), "ResourceAPIVersion": version, "Group": group,
	}
}

// Find returns the schema for a kind, or nil if no location has one.
func (s *Store) Find(kubeVersion, apiVersion, kind string) (*Schema, error) {
	return s.found.Do([3]string{kubeVersion, apiVersion, kind}, func() (*Schema, error) {
		for _, l := range s.locations {
			if schema, err := l.find(variables(kubeVersion, apiVersion, kind)); schema != nil || err != nil {
				return schema, err
			}
		}
		return nil, nil
	})
}

var errOutside = errors.New("it is outside the schema location")

// find reads and compiles the schema for the kind that variables describe. It returns nil if there is none.
func (l location) find(variables map[string]string) (*Schema, error) {
	var address strings.Builder
	if err := l.pattern.Execute(&address, variables); err != nil {
		return nil, err
	}
	content, err := l.read(address.String())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errOutside) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the schema %s: %w", address.String(), err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.Draft = jsonschema.Draft4 // as in kubeconform; schemas converted from CRDs use this draft
	for name := range jsonschema.Formats {
		if strfmt.Default.ContainsName(name) { // Kubernetes defines some formats, such as duration, differently
			compiler.Formats[name] = func(value any) bool {
				text, isText := value.(string)
				return !isText || strfmt.Default.Validates(name, text)
			}
		}
	}
	compiler.LoadURL = func(reference string) (io.ReadCloser, error) {
		content, err := l.read(reference)
		if err != nil {
			return nil, fmt.Errorf("$ref %s: %w", reference, err)
		}
		return io.NopCloser(bytes.NewReader(content)), nil
	}
	if err := compiler.AddResource(address.String(), bytes.NewReader(content)); err != nil {
		return nil, err
	}
	schema := &Schema{}
	if schema.Schema, err = compiler.Compile(address.String()); err != nil {
		return nil, err
	}
	_ = json.Unmarshal(content, &schema.document) // fails for the valid schema "true", and leaves document nil
	return schema, nil
}

// read returns a YAML or JSON file as JSON. It refuses any address outside the root of the location.
func (l location) read(address string) ([]byte, error) {
	read := func(name string) ([]byte, error) { return fs.ReadFile(vfs.Host{}, name) }
	parsed, err := url.Parse(address)
	switch {
	case err == nil && download.IsURL(address):
		address = parsed.JoinPath().String()
		read = download.Cached
	case err == nil && parsed.Scheme == "file":
		address = filepath.Clean(parsed.Path)
	default:
		address, _ = filepath.Abs(address)
	}
	if !strings.HasPrefix(address, l.root) {
		return nil, errOutside
	}
	content, err := read(address)
	if err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(content)
}
