package finding

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// WithoutRandomNames replaces each random or time-based object name with a pattern such as migrate-*, so that the
// finding is the same in every run. Baselines and fingerprints need that.
func (f Finding) WithoutRandomNames() Finding {
	if pattern, isRandom := f.RandomNames[f.Resource.Name]; isRandom {
		f.Resource.Name = pattern
	}
	// Replace longer names first, because one name may contain another.
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(f.RandomNames), longestFirst) {
		f.Message = strings.ReplaceAll(f.Message, name, f.RandomNames[name])
	}
	return f
}
