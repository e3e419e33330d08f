package diagnose

import (
	"cmp"
	"slices"

	"helm-validate/internal/base/parallel"
)

// A score ranks repairs that all remove a problem. Lower is better, and earlier fields matter more.
type score struct{ shapeErrors, errors, lostFields, irregularities int }

func (a score) compare(b score) int {
	return cmp.Or(a.shapeErrors-b.shapeErrors, a.errors-b.errors,
		a.lostFields-b.lostFields, a.irregularities-b.irregularities)
}

func (d *diagnosis) scoreOf(o outcome, fieldsBefore int) score {
	m := score{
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
	maxLayoutTrials = 48
	trialsAtOnce    = 4
)

// rank tries the candidates in order, until one gives a valid and regularly indented document. It returns those
// that remove the problem, best first.
func (d *diagnosis) rank(lp *locatedProblem, from valueSources, candidates []*repair) []*repair {
	fields, irregular := d.Checker.Validator.CountFields(lp.traced.Object()), irregularities(lp.traced.Text)
	scores := map[*repair]score{}
	var working []*repair
	for batch := range slices.Chunk(candidates[:min(len(candidates), maxLayoutTrials)], trialsAtOnce) {
		for i, o := range parallel.Map(batch, func(r *repair) outcome { return d.trials.try(lp, r.change()) }) {
			d.trials.charge(lp)
			if r := batch[i]; !o.shows(lp) && d.isLikelyMove(lp, from, r, o) {
				r.outcome, scores[r] = o, d.scoreOf(o, fields)
				working = append(working, r)
			}
		}
		slices.SortStableFunc(working, func(a, b *repair) int { return scores[a].compare(scores[b]) })
		if d.trials.exhausted() {
			break
		}
		if len(working) > 0 {
			best := scores[working[0]]
			if best.shapeErrors+best.errors == 0 && best.irregularities < max(irregular, 1) {
				break
			}
		}
	}
	return working
}
