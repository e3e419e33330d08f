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

// A symptom is a problem in the traced twin of its document.
type symptom struct {
	judge.Problem
	traced *renderer.Document
	// span is the text at fault, and entry that of the field, or of its nearest ancestor.
	span  renderer.Span
	entry renderer.Entry
	// exact is set if the traced document shows the problem as the checked one does.
	exact    bool
	inSecret bool
}

// symptoms puts errors first, so that they get the budget, and then follows the text.
func (d *diagnosis) symptoms() []*symptom {
	documents := make([]*renderer.Document, len(d.Problems))
	for i, p := range d.Problems {
		documents[i] = p.Document
	}
	symptoms, order := make([]*symptom, len(d.Problems)), map[*renderer.Document]int{}
	for i, traced := range d.traceSafely(documents) {
		symptoms[i] = d.observeSafely(d.Problems[i], traced)
		if first := order[documents[i]]; first > 0 {
			symptoms[i].inSecret = symptoms[first-1].inSecret
		} else {
			order[documents[i]], symptoms[i].inSecret = i+1, redact.HoldsSecret(documents[i])
		}
	}
	slices.SortStableFunc(symptoms, func(a, b *symptom) int {
		return cmp.Or(a.urgency()-b.urgency(), order[a.Document]-order[b.Document], a.span.Start-b.span.Start)
	})
	return symptoms
}

// urgency prefers the symptoms that stand at a mistake to those that follow from it.
func (s *symptom) urgency() int {
	switch {
	case s.Refused() && s.Warning && s.structural():
		return 2
	case s.Warning:
		return 3
	case s.structural():
		return 0
	}
	return 1
}

// structural reports whether the shape of the document is at fault, not one of its values.
func (s *symptom) structural() bool { return isStructural(s.Problem.Problem) }

func isStructural(p validate.Problem) bool {
	return rule.Has(p.Rule, rule.AboutStructure)
}

func observe(p judge.Problem, traced *renderer.Document) *symptom {
	s := &symptom{Problem: p, traced: traced, exact: true}
	if p.Document.Broken() {
		if !traced.Broken() {
			s.traced = p.Document
		}
		offset, reason := s.traced.Defect()
		if reason == yamldoc.NotAMap {
			reason += " with apiVersion and kind"
		}
		s.span, s.Message = renderer.Span{Start: offset, End: lineEnd(s.traced.Text, offset)}, "invalid YAML: "+reason
		return s
	}
	checked, was := p.Path.Get(p.Document.Object())
	again, is := p.Path.Get(traced.Object())
	if _, parentIs := p.Path.Parent().Get(traced.Object()); traced.Broken() || was != is || !parentIs && has(p.Document, p.Path.Parent()) {
		s.traced = p.Document
	} else if !p.AtKey && scalarText(checked) != scalarText(again) {
		s.exact = false
	}
	s.entry = s.traced.Find(p.Path)
	if s.span = s.entry.Key; !p.AtKey && len(s.entry.Path) == len(p.Path) && s.entry.Value.End > 0 {
		s.span = s.entry.Value
	}
	repeats := func(d yamldoc.Duplicate) bool { return p.Rule == rule.DuplicateKey && slices.Equal(d.Path, p.Path) }
	if i := slices.IndexFunc(s.traced.Duplicates(), repeats); i >= 0 {
		start := s.traced.Duplicates()[i].Offset
		s.span = renderer.Span{Start: start, End: min(start+s.entry.Key.End-s.entry.Key.Start, len(s.traced.Text))}
	}
	return s
}

func has(d *renderer.Document, path renderer.Path) bool {
	_, present := path.Get(d.Object())
	return present
}

func scalarText(value any) string {
	text, _ := fieldpath.Text(value)
	return text
}

func (s *symptom) text() string { return s.traced.Text[s.span.Start:s.span.End] }

// plainValue reports whether a scalar is at fault by itself, wherever it may stand.
func (s *symptom) plainValue() bool {
	swallowedLines := strings.Contains(s.text(), "\n") || strings.Contains(s.text(), "- ")
	return s.span == s.entry.Value && !swallowedLines && !s.Relational
}
