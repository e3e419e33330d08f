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

// A style says how a value is printed. The values that are made from one original share it.
type style struct {
	layout func() layout
	// printouts holds the objects that were printed in this style, by a hash of their path and data. Many clusters
	// usually get the same object.
	printouts once.PerKey[uint64, printout]
}

// A printout is the YAML of a value.
type printout struct {
	text   string
	tokens func() []token
	// object is what the text decodes to. printOnce sets it, but only if the text decodes to exactly the value that was
	// printed.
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
	var l layout
	if v.style != nil {
		l = v.style.layout()
	}
	for _, step := range v.at {
		l = l.child(step)
	}
	options := &yaml.EncoderOptions{SeqIndent: yaml.WideSequenceStyle}
	if l.hasCompactList {
		options.SeqIndent = yaml.CompactSequenceStyle
	}
	printed, _ := yaml.MarshalWithOptions(nodeOf(v.Data, l), options) // nodeOf builds only valid nodes
	text, data := string(printed), v.Data
	return printout{text: text, tokens: sync.OnceValue(func() []token { return tokensOf(text, data) })}
}

func nodeOf(data any, l layout) *yaml.Node {
	switch data := data.(type) {
	case map[string]any:
		return mapNode(data, l)
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for i, item := range data {
			node.Content = append(node.Content, nodeOf(item, l.child(fieldpath.Step{Index: i, InList: true})))
		}
		return node
	case string:
		return textNode(data, l.quotes)
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	text, _ := fieldpath.Text(data)
	if l.spelling != "" && l.spelling != text {
		if meant, _, _ := yamldoc.Read(l.spelling); meant == data {
			text = l.spelling
		}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
}

// mapNode puts the keys of the layout first, and the others after them in lexical order.
func mapNode(fields map[string]any, l layout) *yaml.Node {
	node, rest := &yaml.Node{Kind: yaml.MappingNode}, maps.Clone(fields)
	add := func(key string, l layout) {
		if value, isPresent := rest[key]; isPresent {
			node.Content = append(node.Content, textNode(key, 0), nodeOf(value, l))
			delete(rest, key)
		}
	}
	for _, child := range l.children {
		add(child.key, child)
	}
	for _, key := range slices.Sorted(maps.Keys(rest)) {
		add(key, layout{})
	}
	return node
}

func textNode(text string, quotes yaml.Style) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Style: quotes}
	node.Value = strings.ToValidUTF8(text, "\uFFFD")
	// The printer follows YAML 1.2, so it would not quote "no" or "on". It also misprints a block scalar that
	// starts with a space.
	mayBeBoolean := len(text) <= len("yes") && yaml.IsValueNonString(text)
	startsBlank := strings.TrimLeft(text, " \t\r\n") != text
	if node.Style == 0 && (mayBeBoolean || text == "<<") || startsBlank {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
