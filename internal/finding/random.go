package finding

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// WithoutRandomNames returns the finding as it is in every run, for a baseline or a fingerprint:
// a pattern such as migrate-* stands for each name that is random or has the time in it.
func (f Finding) WithoutRandomNames() Finding {
	if pattern, isRandom := f.RandomNames[f.Resource.Name]; isRandom {
		f.Resource.Name = pattern
	}
	// One name may be a part of another.
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(f.RandomNames), longestFirst) {
		f.Message = strings.ReplaceAll(f.Message, name, f.RandomNames[name])
	}
	return f
}
