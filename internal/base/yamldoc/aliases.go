package yamldoc

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	// maxAliasedValues stops documents whose aliases multiply ("billion laughs").
	maxAliasedValues = 1_000_000
	// A long string counts as one more value for every bytesPerValue bytes.
	bytesPerValue = 64
)

var tooManyAliases = fmt.Sprintf("aliases expand to more than %d values", maxAliasedValues)

const selfContainingAnchor = "an anchor contains itself"

// weight returns how many values a node counts as, without its children.
func weight(node *yaml.Node) int { return 1 + len(node.Value)/bytesPerValue }

// An AliasBudget limits the expansion of aliases in texts that are passed to another parser, such as kustomize's,
// which has no limit. The zero value is a full budget.
type AliasBudget struct{ spent int }

var documentSeparator = regexp.MustCompile(`\n---.*\n`)

// Spend deducts the expanded size of the aliases in a stream of documents. If the budget runs out, it returns an
// error at the alias that exceeded it. Invalid YAML costs nothing.
func (b *AliasBudget) Spend(stream string) *Error {
	if !mayHaveAliases(stream) {
		return nil
	}
	start := 0
	for _, separator := range append(documentSeparator.FindAllStringIndex(stream, -1), []int{len(stream), 0}) {
		if failure := b.spendOnDocument(stream[start:min(separator[0]+1, len(stream))]); failure != nil {
			failure.Offset += start
			return failure
		}
		start = separator[1]
	}
	return nil
}

// mayHaveAliases reports whether a text has some name both after a & and after a *.
func mayHaveAliases(text string) bool {
	anchors := namesAfter(text, "&")
	return len(anchors) > 0 && anchors.Intersection(namesAfter(text, "*")).Len() > 0
}

// namesAfter returns the names that follow a sign in a text. The parser allows only these characters in an anchor.
func namesAfter(text, sign string) sets.Set[string] {
	const characters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_-"
	names := sets.New[string]()
	_, text, _ = strings.Cut(text, sign)
	for part := range strings.SplitSeq(text, sign) {
		names.Insert(strings.TrimSuffix(part, strings.TrimLeft(part, characters)))
	}
	return names.Delete("")
}

func (b *AliasBudget) spendOnDocument(text string) *Error {
	var document yaml.Node
	// A text that does not parse has no aliases to expand. Its reader reports the syntax error.
	hasTree := mayHaveAliases(text) && yaml.Unmarshal([]byte(text), &document) == nil
	if !hasTree {
		return nil
	}
	alias, reason := b.spendOnNode(&document, map[*yaml.Node]int{})
	if alias == nil {
		return nil
	}
	return &Error{Offset: (&Tree{text: text}).offset(alias), Reason: reason}
}

// spendOnNode visits each node once, in text order, and records its expanded size. It returns the alias that
// exceeds the budget or contains itself, or nil.
func (b *AliasBudget) spendOnNode(node *yaml.Node, sizes map[*yaml.Node]int) (alias *yaml.Node, reason string) {
	if node.Kind == yaml.AliasNode {
		size, isComplete := sizes[node.Alias]
		if !isComplete {
			return node, selfContainingAnchor
		}
		sizes[node] = size
		if b.spent += size; b.spent > maxAliasedValues {
			return node, tooManyAliases
		}
		return nil, ""
	}
	size := weight(node)
	for _, child := range node.Content {
		if alias, reason := b.spendOnNode(child, sizes); alias != nil {
			return alias, reason
		}
		size += sizes[child]
	}
	sizes[node] = size
	return nil, ""
}
