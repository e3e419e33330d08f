package judge

import (
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// across checks the documents against each other. Those that are invalid get no further warnings.
func (c Checker) across(verdicts []*verdict, failures []*renderer.Failure) (problems []Problem) {
	readable := slices.DeleteFunc(slices.Clone(verdicts), func(v *verdict) bool { return v.document.Broken() })
	members := make([]validate.Member, len(readable))
	for i, v := range readable {
		members[i] = v.member
	}
	// With a document unread or a template not rendered, what seems to be missing may be in it.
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
