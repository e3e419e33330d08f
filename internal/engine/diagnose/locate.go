package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/redact"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A locatedProblem is a problem together with its position in traced, a second render of its document that records
// which template text or action printed each byte.
type locatedProblem struct {
	judge.Problem
	traced *renderer.Document
	// span is the faulty text. entry is the field or, if that is missing, its nearest ancestor.
	span  renderer.Span
	entry renderer.Entry
	// exact is set if the field has the same value in the traced render as in the checked one.
	exact bool
	// inSecret is set if the document is a Secret.
	inSecret bool
}

// locateProblems locates every problem. Errors come first, so that they get the trial budget. Problems of the same
// priority are in the order of the text.
func (d *diagnosis) locateProblems() []*locatedProblem {
	documents := make([]*renderer.Document, len(d.Problems))
	for i, p := range d.Problems {
		documents[i] = p.Document
	}
	located := make([]*locatedProblem, len(d.Problems))
	order, isSecret := map[*renderer.Document]int{}, map[*renderer.Document]bool{}
	traced := documents
	d.Checker.Panics.Run(func() { traced = renderer.Trace(documents) })
	for i, p := range d.Problems {
		if !d.Checker.Panics.Run(func() { located[i] = locate(p, traced[i]) }) {
			p.Message = cmp.Or(p.Message, "invalid YAML")
			located[i] = &locatedProblem{Problem: p, traced: p.Document}
		}
		if _, seen := order[p.Document]; !seen {
			order[p.Document], isSecret[p.Document] = i, redact.HoldsSecret(p.Document)
		}
		located[i].inSecret = isSecret[p.Document]
	}
	slices.SortStableFunc(located, func(a, b *locatedProblem) int {
		return cmp.Or(a.priority()-b.priority(), order[a.Document]-order[b.Document], a.span.Start-b.span.Start)
	})
	return located
}

// priority returns the order in which problems are explained. It is lower for a problem that is probably the mistake
// itself than for one that is probably its consequence.
func (lp *locatedProblem) priority() int {
	switch {
	case lp.Refused() && lp.Warning && lp.structural():
		return 2
	case lp.Warning:
		return 3
	case lp.structural():
		return 0
	}
	return 1
}

// structural reports whether the problem is in the document's structure rather than in a value.
func (lp *locatedProblem) structural() bool { return isStructural(lp.Problem.Problem) }

func isStructural(p validate.Problem) bool { return rule.Has(p.Rule, rule.AboutStructure) }

// locate finds a problem in the traced render. If that render does not have the problem, as can happen with random
// values, it uses the checked document instead.
func locate(p judge.Problem, traced *renderer.Document) *locatedProblem {
	lp := &locatedProblem{Problem: p, traced: traced, exact: true}
	if p.Document.Broken() {
		if !traced.Broken() {
			lp.traced = p.Document
		}
		offset, reason := lp.traced.Defect()
		if reason == yamldoc.NotAMap {
			reason += " with apiVersion and kind"
		}
		lp.span = renderer.Span{Start: offset, End: lineEnd(lp.traced.Text, offset)}
		lp.Message = "invalid YAML: " + reason
		return lp
	}
	checked, was := p.Path.Get(p.Document.Object())
	again, is := p.Path.Get(traced.Object())
	lostParent := has(p.Document, p.Path.Parent()) && !has(traced, p.Path.Parent())
	if traced.Broken() || was != is || lostParent {
		lp.traced = p.Document
	} else if !p.AtKey && fieldpath.String(checked) != fieldpath.String(again) {
		lp.exact = false
	}
	lp.entry = lp.traced.Find(p.Path)
	lp.span = lp.entry.Key
	if !p.AtKey && len(lp.entry.Path) == len(p.Path) && lp.entry.Value.End > 0 {
		lp.span = lp.entry.Value
		lp.narrowToLine()
	}
	repeats := func(d yamldoc.Duplicate) bool { return p.Rule == rule.DuplicateKey && slices.Equal(d.Path, p.Path) }
	if i := slices.IndexFunc(lp.traced.Duplicates(), repeats); i >= 0 {
		start := lp.traced.Duplicates()[i].Offset
		lp.span = renderer.Span{Start: start, End: min(start+lp.entry.Key.End-lp.entry.Key.Start, len(lp.traced.Text))}
	}
	return lp
}

// narrowToLine narrows the span of a literal block scalar (|) to the line that the problem names. It leaves other
// styles of string alone, because the lines of their value do not correspond to lines of the document.
func (lp *locatedProblem) narrowToLine() {
	lines := slices.Collect(strings.Lines(lp.text()))
	if lp.Line == 0 || lp.Line >= len(lines) || !strings.HasPrefix(lines[0], "|") {
		return
	}
	line := lines[lp.Line]
	lp.span.Start += len(strings.Join(lines[:lp.Line], "")) + len(line) - len(strings.TrimLeft(line, " \t"))
	lp.span.End = lp.span.Start + len(strings.TrimSpace(line))
}

func (lp *locatedProblem) text() string { return lp.traced.Text[lp.span.Start:lp.span.End] }

func (lp *locatedProblem) value() any { return lp.Path.At(lp.traced.Object()) }

// values returns the values that the problem's document was rendered with.
func (lp *locatedProblem) values() map[string]any { return lp.traced.Release().Values() }

func (lp *locatedProblem) valuesWith(key renderer.Path, value any) map[string]any {
	return withValue(lp.values(), key, value)
}

func (lp *locatedProblem) defaultOf(key renderer.Path) any {
	return defaultOf(lp.traced.Release(), key)
}

// innermostHop returns the template text or action that printed the byte at offset.
func (lp *locatedProblem) innermostHop(offset int) (_ renderer.Hop, found bool) {
	route := lp.traced.Route(offset)
	if len(route) == 0 {
		return renderer.Hop{}, false
	}
	return route[len(route)-1], true
}

// isAboutScalar reports whether the problem is about a scalar that would be wrong at any indentation.
func (lp *locatedProblem) isAboutScalar() bool {
	swallowedLines := strings.Contains(lp.text(), "\n") || strings.Contains(lp.text(), "- ")
	return lp.span == lp.entry.Value && !swallowedLines && !lp.Relational
}
