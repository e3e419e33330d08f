// Package rule declares each kind of finding once, with its id, severity, summary and traits. Other packages keep no
// lists of rule ids. To treat a group of rules alike, they test for a [Trait].
package rule

import (
	"cmp"
	"maps"
	"slices"

	"helm-validate/internal/base/spelling"
)

// A Severity says whether a finding fails the run.
type Severity string

// An Error means that the operation would fail, or silently lose data. A Warning means that the
// release would install, and then probably not work.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Rule is a kind of finding.
type Rule struct {
	// ID never changes, since users store it in baselines and ignore settings.
	ID string
	// Severity is the default severity of the rule's findings. A single finding can be lowered to a warning
	// if it is not certain.
	Severity Severity
	// Summary is one line of Markdown.
	Summary string
	Traits  []Trait
}

// A Trait is a property that several rules share, and that changes how their findings are handled.
type Trait int

const (
	// NotChecked rules say that something was skipped. A report folds many such findings into one.
	NotChecked Trait = iota
	// AboutStructure rules concern the shape of a document, so a change of indentation may fix them.
	AboutStructure
	// AboutConstraint rules concern a field that is missing, or that has the right type and an invalid value.
	AboutConstraint
	// AboutNotation rules concern the form in which a value is printed, such as 1e+06 for 1000000.
	AboutNotation
	// BlamesTemplate rules concern how a template uses a value, so the value is never at fault.
	BlamesTemplate
	// InLiteralText rules can be broken by a template's literal text, whatever the values are.
	InLiteralText
	// NotFixedByValues rules report mistakes that adding more values cannot fix.
	NotFixedByValues
	// StopsTemplate rules mean that a template rendered nothing.
	StopsTemplate
	// HidesObjects rules mean that some objects of an input could not be checked.
	HidesObjects
	// AcrossObjects rules compare an object with others, so they may find nothing in its file alone.
	AcrossObjects
	// AboutPart rules concern a key or a port of an object that was found, so further objects cannot change the result.
	AboutPart
	// BeforeObjects rules are reported before any object is built. At that point it is not yet known which texts are
	// secret and must be hidden.
	BeforeObjects
	// DroppedByHelm rules concern a part of a manifest that can be silently lost while Helm succeeds, such as a
	// duplicate key or an unknown field.
	DroppedByHelm
	// OnlyIfNew rules describe what is often deliberate or harmless in an existing file, and seldom in an edit. They
	// are reported only with --since.
	OnlyIfNew
)

// byID holds every rule that has been defined.
var byID = map[string]Rule{}

// define registers a rule, and returns its id.
func define(id string, severity Severity, summary string, traits ...Trait) string {
	byID[id] = Rule{ID: id, Severity: severity, Summary: summary, Traits: traits}
	return id
}

// All returns every rule, sorted by id.
func All() []Rule {
	return slices.SortedFunc(maps.Values(byID), func(a, b Rule) int { return cmp.Compare(a.ID, b.ID) })
}

// Find returns the rule with an id.
func Find(id string) (Rule, bool) {
	r, found := byID[id]
	return r, found
}

// Has reports whether the rule with an id has a trait.
func Has(id string, trait Trait) bool { return slices.Contains(byID[id].Traits, trait) }

// Nearest returns the id that an unknown id is probably a typo of, or "".
func Nearest(id string) string {
	return spelling.Nearest(id, maps.Keys(byID))
}
