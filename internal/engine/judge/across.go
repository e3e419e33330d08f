package judge

import (
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/renderer"
	"helm-validate/validate"
)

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

// combine joins the two lists of problems. It drops a server warning about a field that also has a problem in across.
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
