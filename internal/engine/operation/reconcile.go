package operation

import (
	"net/http"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// reconcile joins our own verdict with the server's answers. The server is right about what
// it accepts. Where both see a mistake ours stays, since it can be given a fix.
func (f *predictor) reconcile(ours []judge.Problem, answers map[*step]answer) (problems []judge.Problem) {
	if ours = f.settleObjections(ours, answers); len(answers) == 0 {
		return ours
	}
	byDocument := map[*renderer.Document][]judge.Problem{}
	for _, p := range ours {
		byDocument[p.Document] = append(byDocument[p.Document], p)
	}
	missing := map[string]bool{} // namespaces
	for _, s := range f.steps {
		a, answered := answers[s]
		if !answered {
			continue
		}
		if refusal := a.Refusal; refusal != nil && refusal.Code == http.StatusNotFound && s.id.Namespace != "" {
			if missing[refusal.Message] {
				continue // one finding says it for all the objects in the namespace
			}
			missing[refusal.Message] = true
		}
		if slices.ContainsFunc(byDocument[s.Document], func(p judge.Problem) bool { return p.Rule == rule.DeprecatedAPI }) {
			a.Warnings = slices.DeleteFunc(a.Warnings, func(warning string) bool { return strings.HasPrefix(warning, s.Head().APIVersion+" ") })
		}
		byDocument[s.Document] = f.join(s, byDocument[s.Document], a)
	}
	for _, d := range f.Documents {
		problems = append(problems, byDocument[d]...)
	}
	return problems
}

// explain turns the server's answer into problems at the fields of a step.
func (f *predictor) explain(s *step, a cluster.Answer) []validate.Problem {
	request := validate.Request{Object: s.Object(), Installed: s.installed, Live: s.live, Hook: s.isHook(), Helm4: f.Helm == 4}
	return f.Checker.Validator.Explain(request, a.Refusal, a.Warnings)
}

// join is reconcile for one document.
func (f *predictor) join(s *step, ours []judge.Problem, a answer) (joined []judge.Problem) {
	theirs := f.explain(s, a.Answer)
	for i, t := range theirs {
		p := f.unlessNewLoss(judge.Problem{Problem: t, Document: s.Document})
		if !p.Warning && a.doubt != "" {
			p = softened(p, a.doubt)
		}
		theirs[i] = p.Problem
	}
	for _, p := range ours {
		confirmed := slices.ContainsFunc(theirs, func(t validate.Problem) bool { return !t.Warning && t.Path.Overlaps(p.Path) })
		switch {
		case p.Rule == rule.Unchecked: // the server has checked it
			continue
		case p.Warning && confirmed && isServers(p):
			continue // the server's error replaces it
		case !p.Warning && a.Refusal == nil && !confirmed && isServers(p) && !stopsHelm(p) && !isImpossiblePort(s.Object(), p.Path):
			p = softened(p, "this cluster accepts it")
		}
		joined = append(joined, p)
	}
	refused := slices.ContainsFunc(joined, func(p judge.Problem) bool { return !p.Warning && (isServers(p) || p.Remote) && !f.helmAccepts(p) })
	// Of an object that we refuse, the server may blame another field or none. A policy is another matter.
	adds := !refused || a.Refusal != nil && a.Refusal.Code == http.StatusForbidden
	theirs = slices.DeleteFunc(theirs, func(t validate.Problem) bool {
		return !t.Warning && !adds || slices.ContainsFunc(joined, func(p judge.Problem) bool { return repeats(t, p) })
	})
	for _, t := range theirs {
		joined = append(joined, judge.Problem{Problem: t, Document: s.Document, Remote: true})
	}
	return joined
}

// repeats reports whether the server says what we have said. A problem with no field is at the kind.
func repeats(theirs validate.Problem, ours judge.Problem) bool {
	if slices.Equal(theirs.Path, kindPath) {
		return theirs.Rule == ours.Rule && slices.Equal(ours.Path, kindPath)
	}
	return slices.Equal(theirs.Path, ours.Path) && (theirs.Warning || !ours.Warning)
}

// isServers reports whether a problem is our forecast of what the server's validation
// says of one request.
func isServers(p judge.Problem) bool {
	return !p.AcrossRelease && !p.Remote && p.Stage == admission.None && p.Rule != rule.DuplicateKey && p.Rule != rule.RejectedKind
}

// stopsHelm reports whether Helm itself fails on the metadata, which a dry run cannot show: it
// cannot decode it, or it needs the name that generateName leaves out.
func stopsHelm(p judge.Problem) bool {
	metadata := fieldpath.New("metadata")
	return p.Rule == rule.WrongType && p.Path.Within(metadata) ||
		p.Rule == rule.ForbiddenField && slices.Equal(p.Path, metadata.Child("generateName"))
}

func softened(p judge.Problem, reason string) judge.Problem {
	p.Warning, p.Message = true, p.Message+" ("+reason+")"
	return p
}
