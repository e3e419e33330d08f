package renderer

import (
	"strings"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
)

// resembles allows for random values, and for the comments and layout that Helm changes.
func (d *Document) resembles(other *Document) bool {
	if d.Broken() || other.Broken() {
		return strings.Count(d.Text, "\n") == strings.Count(other.Text, "\n")
	}
	for path := range fieldpath.Walk(other.Object()) {
		if _, shared := path.Get(d.Object()); !shared && path.Field() != annotation.Filename && path.Field() != "annotations" {
			return false
		}
	}
	return true
}

// Among returns the document's counterpart in another render of its template, or nil.
func (d *Document) Among(others []*Document) *Document {
	if d.number < len(others) && others[d.number].Template == d.Template && others[d.number].Head() == d.Head() {
		return others[d.number]
	}
	var best *Document
	bestScore := 0
	for _, other := range others {
		score := 0
		for weight, agrees := range []bool{other.number == d.number, other.Head().Kind == d.Head().Kind, other.Head() == d.Head()} {
			if agrees && other.Template == d.Template {
				score += 1 << weight
			}
		}
		if score > bestScore {
			best, bestScore = other, score
		}
	}
	return best
}
