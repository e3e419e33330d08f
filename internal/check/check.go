// Package check joins the renderer and the validator: it says what is wrong with a set of
// documents. Hints, the values matrix and exploration all come back to it.
package check

import (
	"fmt"
	"slices"
	"sync"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/parallel"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// Rules that concern the text of a document, or the user's own policy.
const (
	DuplicateKey = "duplicate-key"
	RejectedKind = "rejected-kind"
)

// A Problem is a validator's problem in its document.
type Problem struct {
	validate.Problem
	Document *renderer.Document
	// AcrossRelease is set if the problem takes other documents to show.
	AcrossRelease bool
}

// A Checker holds all that a verdict depends on, besides the documents.
type Checker struct {
	Validator *validate.Validator
	// Skip and Reject hold kinds, alone or as group/version/Kind.
	Skip, Reject []string
	// Installed are the objects that the documents are to replace.
	Installed []map[string]any
	// Operation is set in a post-renderer, which must be certain before it refuses.
	Operation *Operation

	// Memo, if set, spares documents that have been seen before the work of checking them.
	Memo *sync.Map

	byIdentity map[validate.Identity]map[string]any // of Installed
}

// A Result is the outcome of checking a release, or a set of manifests.
type Result struct {
	renderer.Output
	// Checker knows the CRDs among the documents.
	Checker  Checker
	Release  *renderer.Release
	Problems []Problem
}

// Release renders and checks a chart.
func (c Checker) Release(release *renderer.Release) (Result, error) {
	var output renderer.Output
	var unused []*renderer.Failure
	parallel.Do(func() { output = release.Render() }, func() { unused = release.UnusedValues() })
	output.Failures = slices.Concat(output.Failures, unused, release.CheckSize(output))
	result, err := c.Output(output)
	result.Release = release
	return result, err
}

// Output checks documents that are installed together.
func (c Checker) Output(output renderer.Output) (Result, error) {
	c.Validator = c.Validator.WithCRDs(Objects(output.Documents)...)
	c.byIdentity = map[validate.Identity]map[string]any{}
	for _, object := range c.Installed {
		c.byIdentity[c.Validator.Identify(object)] = object
	}
	problems, err := c.Each(output.Documents)
	problems = combine(problems, c.Across(output.Documents, problems))
	if c.Operation != nil {
		c.spareUncertain(problems, output.Documents)
	}
	return Result{Output: output, Checker: c, Problems: problems}, err
}

// combine prefers our own word on a field to the server's warning about it.
func combine(each, across []Problem) []Problem {
	type field struct {
		document *renderer.Document
		path     string
	}
	covered := map[field]bool{}
	for _, p := range across {
		covered[field{p.Document, p.Path.String()}] = true
	}
	return append(slices.DeleteFunc(each, func(p Problem) bool {
		return p.Rule == validate.ServerWarning && covered[field{p.Document, p.Path.String()}]
	}), across...)
}

// Objects returns those of the documents that can be read.
func Objects(documents []*renderer.Document) []map[string]any {
	var objects []map[string]any
	for _, d := range documents {
		if d.Object != nil {
			objects = append(objects, d.Object)
		}
	}
	return objects
}

// Each checks every document by itself.
func (c Checker) Each(documents []*renderer.Document) ([]Problem, error) {
	type outcome struct {
		problems []validate.Problem
		err      error
	}
	var problems []Problem
	for i, o := range parallel.Map(documents, func(d *renderer.Document) (o outcome) {
		if c.Memo == nil {
			o.problems, o.err = c.document(d)
			return o
		}
		key := [2]string{d.String(), d.Text}
		known, seen := c.Memo.Load(key)
		if !seen {
			o.problems, o.err = c.document(d)
			known, _ = c.Memo.LoadOrStore(key, o)
		}
		return known.(outcome)
	}) {
		if o.err != nil {
			return nil, o.err
		}
		for _, p := range o.problems {
			problems = append(problems, Problem{Problem: p, Document: documents[i]})
		}
	}
	return problems, nil
}

func (c Checker) document(d *renderer.Document) ([]validate.Problem, error) {
	switch {
	case d.Object == nil:
		return []validate.Problem{{Rule: renderer.InvalidYAML}}, nil // finding out why can wait
	case isOneOf(d, c.Reject):
		kind := fieldpath.As[string](d.Object, "kind")
		return []validate.Problem{{Rule: RejectedKind, Path: fieldpath.New("kind"), Message: fmt.Sprintf("the kind %s is rejected here", kind)}}, nil
	case c.Skips(d):
		return nil, nil
	}
	check := c.Validator.Check
	if c.Operation != nil && c.Operation.Upgrade || c.installed(d) != nil {
		check = c.Validator.CheckExisting
	}
	duplicates := duplicateKeys(d)
	if len(duplicates) == 1 && duplicates[0].Hint == MissingSeparator {
		return duplicates, nil // the rest would be about a blend of two objects
	}
	problems, err := check(d.Object)
	return append(duplicates, problems...), err
}

// Skips reports whether the user wants a document left alone.
func (c Checker) Skips(d *renderer.Document) bool { return isOneOf(d, c.Skip) }

func isOneOf(d *renderer.Document, kinds []string) bool {
	kind := fieldpath.As[string](d.Object, "kind")
	return len(kinds) > 0 && (slices.Contains(kinds, kind) || slices.Contains(kinds, fieldpath.As[string](d.Object, "apiVersion")+"/"+kind))
}

func (c Checker) installed(d *renderer.Document) map[string]any {
	if len(c.byIdentity) == 0 || validate.Hooks(d.Object) != nil {
		return nil // a hook is created anew each time
	}
	return c.byIdentity[c.Validator.Identify(d.Object)]
}

// Across checks the documents against each other, and against what is installed.
// Those that are known to be invalid get no further warnings.
func (c Checker) Across(documents []*renderer.Document, known []Problem) []Problem {
	invalid := map[*renderer.Document]bool{}
	for _, p := range known {
		invalid[p.Document] = invalid[p.Document] || !p.Warning
	}
	var members []validate.Member
	var readable []*renderer.Document
	for _, d := range documents {
		if d.Object != nil {
			members = append(members, validate.Member{Object: d.Object, Invalid: invalid[d], ChartVersions: d.ChartVersions()})
			readable = append(readable, d)
		}
	}
	var problems []Problem
	for i, found := range c.Validator.CheckRelease(members) {
		d := readable[i]
		if old := c.installed(d); old != nil {
			found = append(found, c.Validator.CheckUpgrade(old, d.Object)...)
		}
		for _, p := range found {
			// With a document unread, what seems to be missing may be in it.
			if !c.Skips(d) && (!p.Warning || !invalid[d] && len(readable) == len(documents)) {
				problems = append(problems, Problem{p, d, true})
			}
		}
	}
	return problems
}
