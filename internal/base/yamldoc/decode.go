package yamldoc

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
)

const maxDepth = 500

// NestedTooDeep is the message for a document that is [TooDeep].
var NestedTooDeep = fmt.Sprintf("values are nested more than %d deep", maxDepth)

// TooDeep reports whether a value from another parser is nested more deeply than this package allows.
func TooDeep(value any) (tooDeep bool) {
	fieldpath.Visit(value, func(at fieldpath.Path, _ any) { tooDeep = tooDeep || len(at) > maxDepth })
	return tooDeep
}

// A Duplicate is a key that occurs more than once in a map. The last occurrence wins.
type Duplicate struct {
	Path   fieldpath.Path
	Offset int  // where the repeated key starts in the text
	Equal  bool // whether both occurrences have the same value
	Lost   any  // the earlier value, which the repetition replaces
}

// Read parses and decodes a text.
func Read(text string) (any, []Duplicate, error) {
	tree, err := Parse(text)
	if err != nil {
		return nil, nil, err
	}
	return tree.Decode()
}

// Decode returns the document as Kubernetes decodes it: maps, lists, strings, bools, int64s, and float64s for
// fractions. Any error is an [*Error].
func (t *Tree) Decode() (any, []Duplicate, error) {
	if t.root == nil {
		return nil, nil, nil
	}
	d := decoder{tree: t}
	value := d.value(t.root)
	if d.failure != nil {
		return nil, nil, d.failure
	}
	return value, d.duplicates, nil
}

type decoder struct {
	tree       *Tree
	path       fieldpath.Path
	aliases    []*yaml.Node // the aliases that are being expanded
	aliased    int
	duplicates []Duplicate
	failure    *Error
}

func (d *decoder) fail(node *yaml.Node, reason string) {
	if d.failure == nil {
		d.failure = &Error{Offset: d.tree.offset(node), Reason: reason}
	}
}

func (d *decoder) value(node *yaml.Node) any {
	if len(d.aliases) > 0 {
		if d.aliased += weight(node); d.aliased > maxAliasedValues {
			d.fail(d.aliases[0], tooManyAliases)
		}
	}
	if len(d.path) > maxDepth {
		d.fail(node, NestedTooDeep)
	}
	if d.failure != nil {
		return nil
	}
	switch node.Kind {
	case yaml.MappingNode:
		return d.mapping(node)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = d.child(fieldpath.Step{Index: i, InList: true}, item)
		}
		return list
	case yaml.AliasNode:
		if slices.Contains(d.aliases, node) {
			d.fail(node, selfContainingAnchor)
		}
		d.aliases = append(d.aliases, node)
		defer func() { d.aliases = d.aliases[:len(d.aliases)-1] }()
		return d.value(node.Alias)
	}
	value, err := scalar(node)
	if err != nil {
		d.fail(node, err.Error())
	}
	return value
}

func (d *decoder) child(step fieldpath.Step, node *yaml.Node) any {
	d.path = append(d.path, step)
	value := d.value(node)
	d.path = d.path[:len(d.path)-1]
	return value
}

func (d *decoder) mapping(node *yaml.Node) map[string]any {
	fields := make(map[string]any, len(node.Content)/2)
	var merged map[string]bool
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag == yaml.MergeTag {
			if merged == nil {
				merged = map[string]bool{}
			}
			d.merge(fields, pair[1], merged)
			continue
		}
		key, isKey := keyOf(pair[0])
		if !isKey {
			d.fail(pair[0], "a key must be a string, not a map, a list or null")
		}
		value := d.child(fieldpath.Step{Key: key}, pair[1])
		if earlier, repeated := fields[key]; repeated && !merged[key] && len(d.aliases) == 0 {
			d.duplicates = append(d.duplicates,
				Duplicate{d.path.Child(key), d.tree.offset(pair[0]), reflect.DeepEqual(earlier, value), earlier})
		}
		fields[key] = value
		delete(merged, key)
	}
	return fields
}

// merge applies a merge key (<<). As in Helm's parser, it also overrides the keys written above it.
func (d *decoder) merge(fields map[string]any, node *yaml.Node, merged map[string]bool) {
	for _, source := range slices.Backward(mergeSources(node)) {
		entries, isMap := d.value(source).(map[string]any)
		if !isMap {
			d.fail(source, "<< takes a map or a list of maps")
		}
		for key, value := range entries {
			fields[key], merged[key] = value, true
		}
	}
}

func mergeSources(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

// keyOf returns the string that a map key becomes in JSON. It returns false for a node that cannot be a key.
func keyOf(node *yaml.Node) (string, bool) {
	if node = dealias(node); node.Kind != yaml.ScalarNode {
		return "", false
	}
	switch node.Tag {
	case yaml.NodeTagString:
		if _, isBoolean := boolean(node); !isBoolean {
			return node.Value, true
		}
	case yaml.NodeTagFloat:
		if fraction, err := strconv.ParseFloat(node.Value, 64); err == nil {
			return strconv.FormatFloat(fraction, 'g', -1, 32), true
		}
	}
	value, err := scalar(node)
	key, isScalar := fieldpath.Text(value)
	return key, isScalar && err == nil
}

// booleans are the extra booleans of YAML 1.1, which Helm uses. kyaml parses them as strings.
var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func boolean(node *yaml.Node) (truth, isBoolean bool) {
	if len(node.Value) <= len("yes") && node.Style == 0 {
		truth, isBoolean = booleans[node.Value]
	}
	return truth, isBoolean
}

func scalar(node *yaml.Node) (any, error) {
	switch node.Tag {
	case yaml.NodeTagString:
		if truth, isBoolean := boolean(node); isBoolean {
			return truth, nil
		}
		return node.Value, nil
	case yaml.NodeTagNull:
		return nil, nil
	case yaml.NodeTagInt:
		if number, err := strconv.ParseInt(node.Value, 0, 64); err == nil {
			return number, nil
		}
	case yaml.NodeTagBool, yaml.NodeTagFloat, "!!binary":
	default:
		return node.Value, nil
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, fmt.Errorf("the value is not valid for its tag %s", node.Tag)
	}
	return asJSON(value)
}

func asJSON(value any) (any, error) {
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, &Error{Reason: "JSON has no .inf or .nan; quote the value"}
		}
		if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
			return int64(number), nil
		}
	}
	return value, nil
}
