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

// reconcile combines our problems, which were found offline, with the server's answers. If the server accepts an
// object, our errors for it become warnings. If both find the same mistake, our problem is kept, because a fix for it
// can be tested offline.
func (f *predictor) reconcile(ours []judge.Problem, answers map[*step]answer) (problems []judge.Problem) {
	ours = f.reconcileAdmission(ours, answers)
	if len(answers) == 0 {
		return ours
	}
	byDocument := map[*renderer.Document][]judge.Problem{}
	for _, p := range ours {
		byDocument[p.Document] = append(byDocument[p.Document], p)
	}
	missing := map[string]bool{} // the messages about missing namespaces
	for _, s := range f.steps {
		a, answered := answers[s]
		if !answered {
			continue
		}
		if refusal := a.Refusal; refusal != nil && refusal.Code == http.StatusNotFound && s.id.Namespace != "" {
			if missing[refusal.Message] {
				continue // one finding is enough for all the objects in the namespace
			}
			missing[refusal.Message] = true
		}
		isDeprecation := func(p judge.Problem) bool { return p.Rule == rule.DeprecatedAPI }
		if slices.ContainsFunc(byDocument[s.Document], isDeprecation) {
			isAboutAPI := func(warning string) bool { return strings.HasPrefix(warning, s.Head().APIVersion+" ") }
			a.Warnings = slices.DeleteFunc(a.Warnings, isAboutAPI)
		}
		byDocument[s.Document] = f.reconcileStep(s, byDocument[s.Document], a)
	}
	for _, d := range f.Documents {
		problems = append(problems, byDocument[d]...)
	}
	return problems
}

// explain turns the server's answer into problems at the fields of a step.
func (f *predictor) explain(s *step, a cluster.Answer) []validate.Problem {
	request := validate.Request{
		Object: s.Object(), Installed: s.installed, Live: s.live, Hook: s.isHook(), Helm4: f.Helm == 4,
	}
	return f.Checker.Validator.Explain(request, a.Refusal, a.Warnings)
}

// reconcileStep combines the offline problems of one step with the server's answer.
func (f *predictor) reconcileStep(s *step, ours []judge.Problem, a answer) (joined []judge.Problem) {
	theirs := f.explain(s, a.Answer)
	for i, t := range theirs {
		p := f.downgradeOldLoss(judge.Problem{Problem: t, Document: s.Document})
		if !p.Warning && a.doubt != "" {
			p = asWarning(p, a.doubt)
		}
		theirs[i] = p.Problem
	}
	for _, p := range ours {
		confirms := func(t validate.Problem) bool { return !t.Warning && t.Path.Overlaps(p.Path) }
		confirmed := slices.ContainsFunc(theirs, confirms)
		hiddenFromDryRun := stopsHelm(p) || isImpossiblePort(s.Object(), p.Path)
		switch {
		case p.Rule == rule.Unchecked: // the server has checked the object
			continue
		case p.Warning && confirmed && predictsValidation(p):
			continue // the server's error replaces our warning
		case !p.Warning && a.Refusal == nil && !confirmed && predictsValidation(p) && !hiddenFromDryRun:
			p = asWarning(p, "this cluster accepts it")
		}
		joined = append(joined, p)
	}
	refused := slices.ContainsFunc(joined, func(p judge.Problem) bool {
		return !p.Warning && (predictsValidation(p) || p.Remote) && !f.helmAccepts(p)
	})
	// If we refuse the object already, the server's errors are probably the same mistake at another field, so they
	// are dropped. A refusal with status Forbidden comes from a policy, and is a separate mistake.
	adds := !refused || a.Refusal != nil && a.Refusal.Code == http.StatusForbidden
	theirs = slices.DeleteFunc(theirs, func(t validate.Problem) bool {
		return !t.Warning && !adds || slices.ContainsFunc(joined, func(p judge.Problem) bool { return repeats(t, p) })
	})
	for _, t := range theirs {
		joined = append(joined, judge.Problem{Problem: t, Document: s.Document, Remote: true})
	}
	return joined
}

// repeats reports whether the server's problem is the same as ours. A problem that names no field has the path "kind".
func repeats(theirs validate.Problem, ours judge.Problem) bool {
	if slices.Equal(theirs.Path, kindPath) {
		return theirs.Rule == ours.Rule && slices.Equal(ours.Path, kindPath)
	}
	return slices.Equal(theirs.Path, ours.Path) && (theirs.Warning || !ours.Warning)
}

// predictsValidation reports whether a problem predicts what the server's validation says about a single request.
func predictsValidation(p judge.Problem) bool {
	return !p.AcrossRelease && !p.Remote && p.Stage == admission.None && p.Rule != rule.DuplicateKey &&
		p.Rule != rule.RejectedKind
}

// stopsHelm reports whether Helm itself fails on the metadata, which a dry run cannot show. Helm fails if it
// cannot decode the metadata, or if the object has generateName instead of a name.
func stopsHelm(p judge.Problem) bool {
	metadata := fieldpath.New("metadata")
	return p.Rule == rule.WrongType && p.Path.Within(metadata) ||
		p.Rule == rule.ForbiddenField && slices.Equal(p.Path, metadata.Child("generateName"))
}

func asWarning(p judge.Problem, reason string) judge.Problem {
	p.Warning, p.Message = true, p.Message+" ("+reason+")"
	return p
}
