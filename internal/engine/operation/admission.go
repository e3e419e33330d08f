package operation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// prepareAdmission tells the admission chain which objects the operation adds to the cluster.
func (f *predictor) prepareAdmission() {
	chain := f.Checker.Admission
	release := admission.Release{
		Objects:              objectsOf(chain.Dependencies(), slices.Concat(f.Documents, f.OtherHooks)),
		Installed:            objectsOf(chain.Dependencies(), f.Installed),
		FirstEvent:           "pre-upgrade",
		HookMayAddNamespaces: sync.OnceValue(func() bool { return f.hookMay(writeVerbs, anyNamespace) }),
	}
	if f.Install {
		release.FirstEvent = "pre-install"
	}
	if f.CreateNamespace {
		release.NewNamespace = f.namespace()
	}
	if f.ByHelm {
		release.AddOwnership = func(object map[string]any) map[string]any {
			if annotation.Hooks(object) != nil {
				return withoutFilename(object)
			}
			return f.withOwnership(withoutFilename(object), f.namespace())
		}
	}
	if f.client != nil {
		release.Live = f.getLive
	}
	f.Checker.Admission = chain.For(release)
}

// objectsOf returns the objects of the given kinds. It decodes a document only if its text names one of the kinds, so
// that the other documents of a large stream are decoded only once, later and in parallel.
func objectsOf(apis []cluster.API, documents []*renderer.Document) (objects []map[string]any) {
	for _, d := range documents {
		isKind := func(api cluster.API) bool { return strings.Contains(d.Text, api.Kind) && api.SameKind(apiOf(d)) }
		if slices.ContainsFunc(apis, isKind) {
			objects = append(objects, d.Object())
		}
	}
	return objects
}

// reconcileAdmission compares the offline admission problems with the server's answers. If both report the same
// problem, it keeps ours, which names the field, and removes the server's from answers.
func (f *predictor) reconcileAdmission(problems []judge.Problem, answers map[*step]answer) (settled []judge.Problem) {
	steps, original := stepsOf(answers), maps.Clone(answers)
	for _, p := range problems {
		if p.Stage == admission.None {
			settled = append(settled, p)
			continue
		}
		s := steps[p.Document]
		a, answered := original[s]
		refused := a.isRefused() && p.MatchesResponse(a.Refusal.Message)
		switch {
		case refused && p.Warning:
			continue // the server's error replaces our warning
		case refused || p.Stage != admission.Request:
		case answered && a.Refusal == nil && p.Warning && !slices.ContainsFunc(a.Warnings, p.MatchesResponse):
			continue
		case answered && a.Refusal == nil && !p.Warning:
			p = asWarning(p, "this cluster accepts it")
		case f.InPostRenderer && !p.Warning:
			p = asWarning(p, "the cluster has not confirmed it")
		}
		if rest := answers[s]; answered {
			rest.Warnings = slices.DeleteFunc(slices.Clone(rest.Warnings), p.MatchesResponse)
			if refused {
				rest.Refusal = nil
			}
			answers[s] = rest
		}
		settled = append(settled, p)
	}
	return settled
}

func stepsOf(answers map[*step]answer) map[*renderer.Document]*step {
	steps := map[*renderer.Document]*step{}
	for s := range answers {
		steps[s.Document] = s
	}
	return steps
}

// uncheckedPolicies returns notes on the policies that were checked neither offline nor by
// the server, one per reason.
func uncheckedPolicies(result judge.Result, answers map[*step]answer) (notes []finding.Note) {
	steps, policies := stepsOf(answers), map[string][]string{}
	for _, d := range result.Documents {
		for _, unchecked := range result.UncheckedPolicies(d) {
			if steps[d] == nil {
				policies[unchecked.Reason] = append(policies[unchecked.Reason], unchecked.Policy)
			}
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(policies)) {
		names := slices.Compact(slices.Sorted(slices.Values(policies[reason])))
		text := fmt.Sprintf("policy not checked, as %s: %s", reason, strings.Join(names, ", "))
		notes = append(notes, finding.Note{Text: text})
	}
	return notes
}
