package finding

import "slices"

// Merge returns one finding for each cause: the first error, or else the first warning.
func Merge(findings []Finding) []Finding {
	var causes []Cause
	groups := map[Cause][]Finding{}
	for _, f := range findings {
		if groups[f.Cause] == nil {
			causes = append(causes, f.Cause)
		}
		groups[f.Cause] = append(groups[f.Cause], f)
	}
	merged := make([]Finding, len(causes))
	for i, cause := range causes {
		group := groups[cause]
		kept := group[max(slices.IndexFunc(group, func(f Finding) bool { return f.Severity == Error }), 0)]
		var resources []Resource
		var combinations []string
		for _, f := range group {
			resources = append(append(resources, f.Resource), f.AlsoIn...)
			combinations = append(combinations, f.Combinations...)
			kept.Inherited = kept.Inherited && f.Inherited
			kept.Allowed = kept.Allowed && f.Allowed
		}
		kept.AlsoIn = distinct(resources, kept.Resource, Resource{})
		kept.Combinations = distinct(combinations)
		merged[i] = kept
	}
	return merged
}

// distinct returns items in their order, without duplicates and without those in except.
func distinct[T comparable](items []T, except ...T) (kept []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] && !slices.Contains(except, item) {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}
