package placed

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

// This file prints a value as closely as possible to how the user wrote it. Some rules look at how a number is
// written, and a fix can only be applied to the user's file if the lines are the same.

// A style is the original YAML of a value, whose key order and quoting are kept when the value is printed.
type style struct {
	original func() *yaml.Node
	// printouts holds the objects that were printed in this style, by a hash of their path and data. Many clusters
	// usually get the same object.
	printouts once.PerKey[uint64, printout]
}

// A printout is the YAML of a value.
type printout struct {
	text   string
	tokens func() []token
	// object is what the text decodes to. printOnce sets it, if that is exactly the value that was printed.
	object map[string]any
}

// printOnce prints an object, or returns the printout of an equal object with the same style.
func (v Value) printOnce() printout {
	if v.style == nil {
		return v.print()
	}
	return v.style.printouts.Get(fieldpath.Hash([]any{v.at.String(), v.Data}), func() printout {
		p := v.print()
		read := renderer.ReadManifests(&renderer.File{Text: p.text})
		if len(read) == 1 && reflect.DeepEqual(any(read[0].Object()), v.Data) {
			p.object = fieldpath.As[map[string]any](v.Data)
		}
		return p
	})
}

func (v Value) print() printout {
	var style *yaml.Node
	if v.style != nil {
		style = v.style.original()
	}
	for _, step := range v.at {
		style = childOf(style, step)
	}
	options := &yaml.EncoderOptions{SeqIndent: yaml.WideSequenceStyle}
	if hasCompactList(style) {
		options.SeqIndent = yaml.CompactSequenceStyle
	}
	printed, _ := yaml.MarshalWithOptions(nodeOf(v.Data, style), options) // nodeOf builds only valid nodes
	text, data := string(printed), v.Data
	return printout{text: text, tokens: sync.OnceValue(func() []token { return tokensOf(text, data) })}
}

func parseStyle(text string) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return nil
	}
	return document.Content[0]
}

func childOf(parent *yaml.Node, step fieldpath.Step) (child *yaml.Node) {
	switch {
	case parent == nil:
	case parent.Kind == yaml.SequenceNode && step.InList && step.Index < len(parent.Content):
		child = parent.Content[step.Index]
	case parent.Kind == yaml.MappingNode && !step.InList:
		for i := 0; i < len(parent.Content); i += 2 {
			if parent.Content[i].Value == step.Key {
				child = parent.Content[i+1]
			}
		}
	}
	if child != nil && child.Kind == yaml.AliasNode {
		return child.Alias
	}
	return child
}

// hasCompactList reports whether any list has its dashes in the same column as its key.
func hasCompactList(node *yaml.Node) bool {
	if node == nil {
		return false
	}
	for i, child := range node.Content {
		isList := node.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == yaml.SequenceNode && child.Line > 0
		if isList && child.Column == node.Content[i-1].Column || hasCompactList(child) {
			return true
		}
	}
	return false
}

func nodeOf(data any, style *yaml.Node) *yaml.Node {
	switch data := data.(type) {
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range keysInOrder(data, style) {
			node.Content = append(node.Content, textNode(key, nil),
				nodeOf(data[key], childOf(style, fieldpath.Step{Key: key})))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for i, item := range data {
			node.Content = append(node.Content, nodeOf(item, childOf(style, fieldpath.Step{Index: i, InList: true})))
		}
		return node
	case string:
		return textNode(data, style)
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	text, _ := fieldpath.Text(data)
	if style != nil && style.Kind == yaml.ScalarNode && style.Value != text {
		if meant, _, _ := yamldoc.Read(style.Value); meant == data {
			text = style.Value
		}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
}

func keysInOrder(fields map[string]any, style *yaml.Node) (keys []string) {
	rest := maps.Clone(fields)
	for i := 0; style != nil && style.Kind == yaml.MappingNode && i < len(style.Content); i += 2 {
		if _, present := rest[style.Content[i].Value]; present {
			keys = append(keys, style.Content[i].Value)
			delete(rest, style.Content[i].Value)
		}
	}
	return append(keys, slices.Sorted(maps.Keys(rest))...)
}

func textNode(text string, style *yaml.Node) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Value: strings.ToValidUTF8(text, "\uFFFD")}
	if style != nil {
		node.Style = style.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle)
	}
	// The printer follows YAML 1.2, so it would not quote "no" or "on". It also misprints a block scalar that
	// starts with a space.
	mayBeBoolean := len(text) <= len("yes") && yaml.IsValueNonString(text)
	startsBlank := strings.TrimLeft(text, " \t\r\n") != text
	if node.Style == 0 && (mayBeBoolean || text == "<<") || startsBlank {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
