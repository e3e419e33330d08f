package diagnose

import (
	"cmp"
	"slices"

	"helm-validate/internal/base/parallel"
)

// A merit compares two edits that both end a symptom. Less is better.
type merit struct{ shapeErrors, errors, lostFields, irregularities int }

func (a merit) compare(b merit) int {
	return cmp.Or(a.shapeErrors-b.shapeErrors, a.errors-b.errors, a.lostFields-b.lostFields, a.irregularities-b.irregularities)
}

func (d *diagnosis) meritOf(o outcome, fieldsBefore int) merit {
	m := merit{
		lostFields:     fieldsBefore - d.Checker.Validator.CountFields(o.document.Object()),
		irregularities: irregularities(o.document.Text),
	}
	for _, p := range o.problems {
		if p.Refused() && isStructural(p.Problem) {
			m.shapeErrors++
		} else if p.Refused() {
			m.errors++
		}
	}
	return m
}

const (
	mostLayoutTrials = 48
	trialsAtOnce     = 4
)

// rank tries the edits, likeliest first, until one leaves a valid and regularly indented
// document. It returns those that end the symptom, best first.
func (d *diagnosis) rank(s *symptom, from supply, candidates []*repair) []*repair {
	fields, irregular := d.Checker.Validator.CountFields(s.traced.Object()), irregularities(s.traced.Text)
	merits := map[*repair]merit{}
	var working []*repair
	for batch := range slices.Chunk(candidates[:min(len(candidates), mostLayoutTrials)], trialsAtOnce) {
		for i, o := range parallel.Map(batch, func(r *repair) outcome { return d.trials.try(s, r.change()) }) {
			if d.trials.charge(s); !o.shows(s) && d.isLikelyMove(s, from, batch[i], o) {
				batch[i].outcome, merits[batch[i]], working = o, d.meritOf(o, fields), append(working, batch[i])
			}
		}
		slices.SortStableFunc(working, func(a, b *repair) int { return merits[a].compare(merits[b]) })
		if d.trials.exhausted() {
			break
		} else if len(working) > 0 {
			if best := merits[working[0]]; best.shapeErrors+best.errors == 0 && (best.irregularities == 0 || best.irregularities < irregular) {
				break
			}
		}
	}
	return working
}
