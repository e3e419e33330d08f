package diagnose

import (
	"strconv"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// valueAtFault reports whether the value must be edited rather than the template.
func (e explanation) valueAtFault(lp *locatedProblem) bool {
	if len(e.from.sources) == 0 || rule.Has(lp.Rule, rule.BlamesTemplate) {
		return false
	}
	switch s := e.from.sources[0]; {
	case e.repair != nil:
		return e.repair.values != nil
	case e.fixedBy != nil:
		return e.fixedBy.editsValue
	case s.setting.Setter == renderer.Nobody, e.origin.Approximate:
		return false
	case lp.Stage != admission.None && e.from.isCause: // the chart is valid, but this cluster needs another value
		return true
	case s.setting.Setter == renderer.User:
		isWrongText := lp.Document.Broken() && s.fit == contained || lp.structural() && e.from.isUsersText()
		return e.from.isCause || s.fit >= identical || s.fit == unset || isWrongText
	}
	// The chart's author wrote both the value and the template, so blame the value only on stronger evidence.
	return lp.Refused() &&
		(e.from.printedWhole() && !e.unsearched || e.from.isCause && lp.Rule == rule.InvalidValue)
}

// leadWithValue points a finding at the values file, and rewords its message to name the key there.
func leadWithValue(f *finding.Finding, lp *locatedProblem, from valueSources) {
	f.Lead = finding.ByValue
	s := from.sources[0]
	if from.byNeighbour {
		if len(from.sources) == 1 {
			return
		}
		s = from.sources[1]
	}
	key := s.setting.Key
	namesKey := lp.Subject == strconv.Quote(lp.Path.Field())
	rename := func(name string) {
		if lp.Subject != "" && f.Message == lp.Message { // unless the diagnosis has replaced the message
			f.Message = lp.Message[:lp.SubjectAt] + name + lp.Message[lp.SubjectAt+len(lp.Subject):]
		}
	}
	switch {
	case s.fit >= nested:
		key = key.Join(lp.Path[len(lp.entry.Path):]) // the field may be missing
	case s.fit != identical && s.fit != unset || s.isIndex || len(lp.entry.Path) < len(lp.Path):
		if !namesKey {
			rename(lp.Subject + " (from " + key.String() + ")")
		}
		return
	}
	sameName := key.Field() == lp.Path.Field()
	if namesKey && sameName && len(key) > 1 {
		rename(lp.Subject + " under " + key.Parent().String())
	} else if !namesKey && (sameName || !lp.AtKey) {
		rename(key.String())
	}
}

// ignoreByValue hides a finding if the line that sets its value has an ignore comment.
func ignoreByValue(f *finding.Finding, release *renderer.Release) {
	if release == nil || f.Value.File == "" {
		return
	}
	if file := inspect.ValuesFile(release, f.Value.File); file != nil {
		ignoreByComment(f, file.Line(f.Value.Line))
	}
}
