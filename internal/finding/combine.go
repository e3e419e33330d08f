package finding

import "slices"

// Combine merges several reports into one and computes its summary. A mistake or a resource that appears in several of
// them, as happens with --each-values or --kube-versions, is listed once.
func Combine(reports ...Report) Report {
	var all Report
	resources := map[occurrence]int{}
	for _, r := range reports {
		all.Findings = append(all.Findings, r.Findings...)
		all.Hidden = append(all.Hidden, r.Hidden...)
		all.Notes = append(all.Notes, r.Notes...)
		all.Changes = append(all.Changes, r.Changes...)
		all.Effects = append(all.Effects, r.Effects...)
		all.Unplanned += r.Unplanned
		all.Panics = append(all.Panics, r.Panics...)
		all.Summary.KubeVersions = append(all.Summary.KubeVersions, r.Summary.KubeVersions...)
		all.addResources(r.Resources, resources)
		for _, coverage := range r.Coverage {
			all.addCoverage(coverage)
		}
	}
	all.Findings = Merge(all.Findings)
	all.Notes = distinct(all.Notes)
	all.Summary.KubeVersions = distinct(all.Summary.KubeVersions)
	slices.SortStableFunc(all.Findings, Compare)
	all.countFindings()
	all.countResources()
	return all
}

// An occurrence identifies a resource across reports. number tells apart resources with the same name and file.
type occurrence struct {
	resource Resource
	file     string
	number   int
}

func (r *Report) addResources(more []CheckedResource, index map[occurrence]int) {
	counts := map[occurrence]int{}
	for _, checked := range more {
		key := occurrence{resource: checked.Resource, file: checked.File}
		counts[key]++
		key.number = counts[key]
		if i, seen := index[key]; !seen {
			index[key] = len(r.Resources)
			r.Resources = append(r.Resources, checked)
		} else if checked.Status == Invalid {
			r.Resources[i] = checked
		}
	}
}

func (r *Report) countFindings() {
	for _, f := range r.Findings {
		if f.IsError() {
			r.Summary.Errors++
		} else {
			r.Summary.Warnings++
		}
	}
	r.Summary.Ignored = r.countHidden(Ignored, InBaseline)
	r.Summary.Folded = r.countHidden(Folded)
	r.Summary.Existing = r.countHidden(Existing)
}

// countHidden returns the number of distinct mistakes that are hidden for one of the given reasons.
func (r *Report) countHidden(reasons ...Visibility) int {
	causes := map[Cause]bool{}
	for _, f := range r.Hidden {
		if slices.Contains(reasons, f.Visibility) {
			causes[f.Cause] = true
		}
	}
	return len(causes)
}

func (r *Report) countResources() {
	blamed := map[Resource]bool{}
	for _, f := range r.Findings {
		for _, resource := range f.Resources() {
			blamed[resource] = blamed[resource] || f.IsError()
		}
	}
	r.Summary.Resources = len(r.Resources)
	for i, checked := range r.Resources {
		switch {
		case checked.Status == Invalid && !blamed[checked.Resource]:
			r.Resources[i].Status = Valid // all of its errors are ignored
		case checked.Status == Invalid:
			r.Summary.Invalid++
		case checked.Status == Unchecked:
			r.Summary.Unchecked++
		case checked.Status == Skipped:
			r.Summary.Skipped++
		}
	}
}

// Merge returns one finding for each cause: the first error, preferably one with a hint, or else the first warning that
// has no doubt, or else the first warning.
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
		first := slices.IndexFunc(group, func(f Finding) bool { return f.IsError() && f.Hint != "" })
		if first < 0 {
			first = slices.IndexFunc(group, Finding.IsError)
		}
		if first < 0 {
			first = slices.IndexFunc(group, func(f Finding) bool { return f.Doubt == NoDoubt })
		}
		kept := group[max(first, 0)]
		var resources []Resource
		var combinations []string
		for _, f := range group {
			resources = append(resources, f.Resources()...)
			combinations = append(combinations, f.Combinations...)
			kept.Inherited = kept.Inherited && f.Inherited
			kept.Minor = kept.Minor && f.Minor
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
