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

// A verdict is what one document shows by itself.
type verdict struct {
	document *renderer.Document
	problems []Problem // with no Document, since a memo shares them
	// member is for the checks across a release.
	member    validate.Member
	unchecked []admission.Unchecked
}

// invalid leaves admission aside, whose objections make no other finding doubtful.
func (v *verdict) invalid() bool {
	return slices.ContainsFunc(v.problems, func(p Problem) bool { return !p.Warning && p.Stage == admission.None })
}

// A Memo holds verdicts by template, title and text.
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

func (c Checker) remembered(d *renderer.Document) (verdict, error) {
	if c.Memo == nil {
		return c.asMember(d)
	}
	return c.Memo.verdicts.Do([3]string{d.Template, d.String(), d.Text}, func() (verdict, error) { return c.asMember(d) })
}

func (c Checker) asMember(d *renderer.Document) (verdict, error) {
	v, err := c.alone(d)
	if err != nil || d.Broken() {
		return v, err
	}
	v.member = c.Validator.Member(d.Object(), validate.Circumstances{
		Invalid: v.invalid(), Created: c.IsCreated(d), InCRDsFolder: d.InCRDsFolder(), ChartVersions: inspect.ChartVersions(d),
	})
	return v, nil
}

func (c Checker) alone(d *renderer.Document) (verdict, error) {
	switch {
	case d.Broken():
		return verdictOf(nil, validate.Problem{Rule: renderer.InvalidYAML}), nil // finding out why can wait
	case isOneOf(d, c.Reject):
		message := fmt.Sprintf("the kind %s is rejected here", d.Head().Kind)
		return verdictOf(nil, validate.Problem{Rule: rule.RejectedKind, Path: fieldpath.New("kind"), Message: message}), nil
	case c.Skips(d):
		return verdict{}, nil
	}
	duplicates := duplicateKeys(d)
	if len(duplicates) == 1 && duplicates[0].RunsOn {
		return verdict{problems: duplicates}, nil // the rest would be about a blend of two objects
	}
	problems, err := c.send(d)
	v := verdictOf(duplicates, problems...)
	if err == nil && !c.Admission.Idle() && !v.invalid() { // the server too validates first
		c.admit(d, &v)
	}
	return v, err
}

func (c Checker) admit(d *renderer.Document, v *verdict) {
	var objections []admission.Objection
	objections, v.unchecked = c.Admission.Admit(c.Validator, c.request(d))
	for _, o := range objections {
		v.problems = append(v.problems, Problem{Problem: o.Problem, Details: o.Details})
	}
}

func verdictOf(ours []Problem, validators ...validate.Problem) verdict {
	for _, p := range validators {
		ours = append(ours, Problem{Problem: p})
	}
	return verdict{problems: ours}
}

// Skips reports whether the user wants a document left alone.
func (c Checker) Skips(d *renderer.Document) bool { return isOneOf(d, c.Skip) }

func isOneOf(d *renderer.Document, kinds []string) bool {
	head := d.Head()
	return slices.Contains(kinds, head.Kind) || slices.Contains(kinds, head.APIVersion+"/"+head.Kind)
}
