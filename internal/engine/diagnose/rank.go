package diagnose

import (
	"cmp"
	"slices"

	"helm-validate/internal/base/parallel"
)

// A score ranks repairs that all remove a problem. Two scores are compared one count at a time, in the order below.
// Lower is better, except for fields, which counts the document's keys that the schema knows.
type score struct {
	structuralErrors int // errors in the structure of the document
	errors           int // all other errors
	fields           int
	irregularities   int // lines that break the usual two-space indentation
}

func (a score) compare(b score) int {
	return cmp.Or(
		a.structuralErrors-b.structuralErrors,
		a.errors-b.errors,
		b.fields-a.fields,
		a.irregularities-b.irregularities,
	)
}

func (d *diagnosis) scoreOf(o outcome) score {
	m := score{
		fields:         d.Checker.Validator.CountFields(o.document.Object()),
		irregularities: irregularities(o.document.Text),
	}
	for _, p := range o.problems {
		if p.Refused() && isStructural(p.Problem) {
			m.structuralErrors++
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
	irregular := irregularities(lp.traced.Text)
	scores := map[*repair]score{}
	var working []*repair
	for batch := range slices.Chunk(firstN(candidates, maxLayoutTrials), trialsAtOnce) {
		for i, o := range parallel.Map(batch, func(r *repair) outcome { return d.trials.try(lp, r.change()) }) {
			if r := batch[i]; !o.stillHas(lp) && d.isLikelyMove(lp, from, r, o) {
				r.outcome, scores[r] = o, d.scoreOf(o)
				working = append(working, r)
			}
		}
		slices.SortStableFunc(working, func(a, b *repair) int { return scores[a].compare(scores[b]) })
		if d.trials.exhausted() {
			break
		}
		if len(working) > 0 {
			best := scores[working[0]]
			if best.structuralErrors+best.errors == 0 && best.irregularities < max(irregular, 1) {
				break
			}
		}
	}
	return working
}
