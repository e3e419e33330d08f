package judge

import (
	"fmt"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A verdict is the result of checking one document by itself.
type verdict struct {
	document *renderer.Document
	problems []Problem // without Document, because identical documents share a verdict
	// member is the summary of the object that is used to compare it with the release's other objects.
	member    validate.Member
	unchecked []admission.Unchecked
}

// invalid reports whether the document has an error. Errors from admission control do not count, because the object
// itself is then valid, and its other findings can be trusted.
func (v *verdict) invalid() bool {
	return slices.ContainsFunc(v.problems, func(p Problem) bool { return !p.Warning && p.Stage == admission.None })
}

// A Memo caches verdicts by the template, name and text of a document.
type Memo struct {
	verdicts once.PerKey[[3]string, verdict]
}

func judgeAll(documents []*renderer.Document, judge func(*renderer.Document) (verdict, error)) ([]*verdict, error) {
	return parallel.Try(documents, func(d *renderer.Document) (*verdict, error) {
		v, err := judge(d)
		v.document = d
		return &v, err
	})
}

func problemsOf(verdicts []*verdict) (problems []Problem) {
	for _, v := range verdicts {
		for _, p := range v.problems {
			p.Document = v.document
			problems = append(problems, p)
		}
	}
	return problems
}

func (c Checker) checkCached(d *renderer.Document) (verdict, error) {
	if c.Memo == nil {
		return c.checkAsMember(d)
	}
	key := [3]string{d.Template, d.String(), d.Text}
	return c.Memo.verdicts.Do(key, func() (verdict, error) { return c.checkAsMember(d) })
}

// checkAsMember checks a document by itself, and adds the summary that checkAcross needs.
func (c Checker) checkAsMember(d *renderer.Document) (verdict, error) {
	v, err := c.checkAlone(d)
	if err != nil || d.Broken() {
		return v, err
	}
	v.member = c.Validator.Member(d.Object(), validate.Circumstances{
		Invalid: v.invalid(), Created: c.IsCreated(d), InCRDsFolder: d.InCRDsFolder(),
		ChartVersions: inspect.ChartVersions(d), Templated: d.Template != "", Surroundings: c.Surroundings,
		Replaces: c.InstalledAs(d),
	})
	return v, nil
}

func (c Checker) checkAlone(d *renderer.Document) (v verdict, err error) {
	switch {
	case d.Broken():
		v.add(validate.Problem{Rule: renderer.InvalidYAML}) // package diagnose finds the cause
		return v, nil
	case isOneOf(d, c.Reject):
		message := fmt.Sprintf("the kind %s is rejected here", d.Head().Kind)
		v.add(validate.Problem{Rule: rule.RejectedKind, Path: fieldpath.New("kind"), Message: message})
		return v, nil
	case c.Skips(d):
		return v, nil
	}
	v.problems = duplicateKeys(d)
	if len(v.problems) == 1 && v.problems[0].RunsOn {
		return v, nil // other problems would be about a mix of two objects
	}
	problems, err := c.send(d)
	v.add(problems...)
	if err == nil && !c.Admission.Idle() && !v.invalid() { // the server also validates before admission
		var objections []admission.Objection
		objections, v.unchecked = c.Admission.Admit(c.Validator, c.request(d))
		for _, o := range objections {
			v.problems = append(v.problems, Problem{Problem: o.Problem, Details: o.Details})
		}
	}
	return v, err
}

func (v *verdict) add(problems ...validate.Problem) {
	for _, p := range problems {
		v.problems = append(v.problems, Problem{Problem: p})
	}
}

// Skips reports whether the user has asked to skip the document's kind.
func (c Checker) Skips(d *renderer.Document) bool { return isOneOf(d, c.Skip) }

func isOneOf(d *renderer.Document, kinds []string) bool {
	head := d.Head()
	return slices.Contains(kinds, head.Kind) || slices.Contains(kinds, head.APIVersion+"/"+head.Kind)
}

// checkAcross checks the documents against each other. A document that is already invalid gets no warnings.
func (c Checker) checkAcross(verdicts []*verdict, failures []*renderer.Failure) (problems []Problem) {
	readable := slices.DeleteFunc(slices.Clone(verdicts), func(v *verdict) bool { return v.document.Broken() })
	members := make([]validate.Member, len(readable))
	for i, v := range readable {
		members[i] = v.member
	}
	// If a document is unreadable or a template failed, an object that seems to be missing may be in it.
	complete := len(readable) == len(verdicts) && !slices.ContainsFunc(failures, func(f *renderer.Failure) bool {
		return rule.Has(f.Rule, rule.StopsTemplate)
	})
	for i, found := range c.Validator.CheckRelease(members) {
		v := readable[i]
		for _, p := range found {
			if !c.Skips(v.document) && (!p.Warning || complete && !v.invalid()) {
				problems = append(problems, Problem{Problem: p, Document: v.document, AcrossRelease: true})
			}
		}
	}
	return problems
}

// combine joins the problems of single documents with those found by comparing documents. It drops a server warning
// about a field that also has a problem in across.
func combine(single, across []Problem) []Problem {
	type field struct {
		document *renderer.Document
		path     string
	}
	covered := map[field]bool{}
	for _, p := range across {
		covered[field{p.Document, p.Path.String()}] = true
	}
	return append(slices.DeleteFunc(single, func(p Problem) bool {
		return p.Rule == validate.ServerWarning && covered[field{p.Document, p.Path.String()}]
	}), across...)
}
