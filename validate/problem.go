package validate

import (
	"cmp"
	"iter"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
)

// A Path leads to a field. It prints as spec.ports[0].name.
type Path = fieldpath.Path

// A Problem is one thing that is wrong with an object.
type Problem struct {
	// Rule is a stable name for the kind of problem; docs/rules.md lists them.
	Rule string
	// Warning is set if the cluster still accepts the object.
	Warning bool
	// Path is the field at fault. It may be absent from the object.
	Path Path
	// AtKey is set if the field's name or presence is at fault, not its value.
	AtKey   bool
	Message string
	// Subject is the part of Message that names the field at fault: a path or a quoted key. It is empty if Message
	// does not name the field. SubjectAt is its byte offset in Message, so that a caller can replace it.
	Subject   string
	SubjectAt int
	// Evidence holds the texts other than the field at Path that the problem is based on: the names and values of
	// other objects, or the text of the API server's error.
	Evidence []string
	Hint     string
	// Suggestion is the key or value that was probably meant.
	Suggestion string
	// Certain is set if the Suggestion is the only thing that can have been meant, so a tool may apply it.
	Certain bool
	// Exists says where an unknown field or API does exist, if anywhere.
	Exists Existence
	// RefusedAsOf is set if the problem was found with the built-in catalog. It names the project and
	// version that the schema is from, such as "cert-manager v1.21.3". Options.Catalog decides whether such
	// a problem is a warning.
	RefusedAsOf string

	// Line is the line at fault within the field's value, counting from 1, if the problem is about one line of a
	// string. Otherwise it is 0.
	Line int
	// StopsPods is set if the object's new pods cannot start, and waiting would not help.
	StopsPods bool

	// Relational is set if the field is wrong only because it disagrees with another, as a selector may with the
	// labels of its pods. Either of the two may be the one to change.
	Relational bool
	// reasons are the explanations at the end of Message.
	reasons   []string
	dependsOn dependency
}

// A dependency is another part of the object on which a field's validity depends.
type dependency int

const (
	onNothing dependency = iota
	onType               // a field named "type" next to the field, or next to one of its parents
	onVolumes
)

// An Existence says where a field or an API that was reported as unknown does exist.
type Existence int

// AtAnotherPlace means that the field belongs elsewhere in the object, and InLaterVersion that a later Kubernetes has
// it. IfEnabled means that the API exists, but is off by default.
const (
	Nowhere Existence = iota
	AtAnotherPlace
	InLaterVersion
	IfEnabled
)

// The ids of the rules that check a single object.
const (
	UnknownField    = "unknown-field"
	WrongType       = "wrong-type"
	MissingField    = "missing-field"
	InvalidValue    = "invalid-value"
	ForbiddenField  = "forbidden-field"
	DuplicateEntry  = "duplicate-entry"
	UnknownAPI      = "unknown-api"
	RemovedAPI      = "removed-api"
	DeprecatedAPI   = "deprecated-api"
	ServerWarning   = "server-warning"
	Unchecked       = "unchecked"
	ImmutableField  = "immutable-field"
	UnmergeableList = "unmergeable-list"
	FieldConflict   = "field-conflict"
	ClusterRefusal  = "cluster-refusal"
)

func hasRule(id string) func(Problem) bool {
	return func(p Problem) bool { return p.Rule == id }
}

// hasPath returns a function that reports whether a problem is at a path.
func hasPath(path Path) func(Problem) bool {
	return func(p Problem) bool { return slices.Equal(p.Path, path) }
}

func isError(p Problem) bool { return !p.Warning }

func (p Problem) atKey() Problem {
	p.AtKey = true
	return p
}

func (p Problem) asWarning() Problem {
	p.Warning = true
	return p
}

func (p Problem) withEvidence(texts ...string) Problem {
	p.Evidence = slices.Concat(p.Evidence, texts)
	return p
}

func (p Problem) stoppingPods(stops bool) Problem {
	p.StopsPods = stops
	return p
}

func (p Problem) withHint(hint string) Problem {
	p.Hint = hint
	return p
}

// suggestNearest suggests the known word that is nearest to the written one.
func (p Problem) suggestNearest(written string, known iter.Seq[string]) Problem {
	return p.suggest(spelling.Suggest(written, known))
}

// suggest adds a suggestion, unless word is empty. A fix may apply the suggestion only if it is certain.
func (p Problem) suggest(word string, certain bool) Problem {
	p.Certain = certain
	if word != "" {
		p.Suggestion, p.Hint = word, "did you mean "+quote(word)+"?"
	}
	return p
}

// sortAndMerge sorts problems by path and keeps one for each field, preferring errors to warnings. If dropped
// problems have the same rule as the one that is kept, their reasons are appended to its message.
func sortAndMerge(problems []Problem) []Problem {
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(fieldpath.Compare(a.Path, b.Path), rank(a)-rank(b))
	})
	var kept []Problem
	for _, p := range problems {
		if len(kept) == 0 || !slices.Equal(kept[len(kept)-1].Path, p.Path) || p.Rule == Unchecked {
			kept = append(kept, p)
			continue
		}
		last := &kept[len(kept)-1]
		for _, reason := range p.reasons {
			if p.Rule == last.Rule && p.Warning == last.Warning && !slices.Contains(last.reasons, reason) {
				separator := "; "
				if len(last.reasons) == 0 {
					separator = ": "
				}
				last.Message, last.reasons = last.Message+separator+reason, append(slices.Clip(last.reasons), reason)
			}
		}
	}
	return kept
}

// rank orders the problems of one field. The lowest is the one to report.
func rank(p Problem) int {
	switch {
	case p.Rule == ServerWarning:
		return 2
	case p.Warning:
		return 1
	}
	return 0
}
