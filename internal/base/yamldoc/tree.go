// Package yamldoc reads one YAML document the way Helm and the API server do, and finds the position
// of each of its values in the text.
package yamldoc

import (
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/once"
)

// A Tree is a parsed document.
type Tree struct {
	text string
	root *yaml.Node // nil if the text holds only comments

	indexing sync.Once
	lines    []int // offsets of line starts
	keys     once.PerKey[*yaml.Node, keyIndex]
}

// An Error says why a text is not a YAML document that Kubernetes can read.
type Error struct {
	Offset int
	Reason string
}

func (e *Error) Error() string { return e.Reason }

// Parse parses a text that holds at most one document. Its errors have no reliable position, because finding that
// takes several more parses: see [FindError].
func Parse(text string) (*Tree, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return &Tree{text: text}, nil
	} else if err != nil {
		return nil, err
	}
	// Helm stops reading at the end of the first document, so whatever follows is lost.
	if err := decoder.Decode(&second); err == nil {
		return nil, errors.New("a second document starts without a --- line")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return &Tree{text: text, root: document.Content[0]}, nil
}

// IsFileName reports whether Helm and kubectl read a file with that name as YAML.
func IsFileName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}
