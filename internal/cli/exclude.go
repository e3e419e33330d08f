package cli

import (
	"fmt"
	"slices"

	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
)

// excluded lists the charts and manifests that the configuration keeps from being checked.
type excluded []string

// from returns what the settings leave of an input, and whether that is anything.
func (e *excluded) from(in engine.Input, o *options) (rest engine.Input, remains bool) {
	leaveOut := func(name string) bool {
		covered := name != engine.Stdin && o.filter.Exclude.Cover(name)
		if covered {
			*e = append(*e, name)
		}
		return covered
	}
	if in.Chart != "" {
		return in, !leaveOut(in.Chart)
	}
	in.Manifests = slices.DeleteFunc(slices.Clone(in.Manifests), leaveOut)
	return in, len(in.Manifests) > 0
}

func (e excluded) notes(nothingRemains bool) []finding.Note {
	if len(e) == 0 {
		return nil
	} else if len(e) == 1 {
		return []finding.Note{{Text: e[0] + " was not checked, as exclude says", Urgent: nothingRemains}}
	}
	return []finding.Note{{Text: fmt.Sprintf("%s and %d more were not checked, as exclude says", e[0], len(e)-1), Urgent: nothingRemains}}
}
