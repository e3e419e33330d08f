package finding

import "slices"

// A Report is the outcome of a run.
type Report struct {
	Findings []Finding `json:"findings"`
	Summary  Summary   `json:"summary"`
	// Notes say what was left out or stood in for.
	Notes    []string   `json:"notes,omitempty"`
	Coverage []Coverage `json:"coverage,omitempty"`
	// Resources are all that were looked at, in order.
	Resources []Checked `json:"-"`
}

// A Summary counts resources and findings.
type Summary struct {
	Resources int `json:"resources"`
	Invalid   int `json:"invalid"`
	Unchecked int `json:"unchecked"`
	Errors    int `json:"errors"`
	Warnings  int `json:"warnings"`
	// Skipped counts resources, and Ignored the findings that configuration or a baseline hides.
	Skipped      int      `json:"skipped,omitempty"`
	Ignored      int      `json:"ignored,omitempty"`
	KubeVersions []string `json:"kubeVersions,omitempty"`
}

// Coverage says how many of a chart's branches exploration rendered.
type Coverage struct {
	Chart    string     `json:"chart"`
	Branches int        `json:"branches"`
	Rendered int        `json:"rendered"`
	Missed   []Location `json:"missed,omitempty"`
}

// A Status is the verdict on one resource.
type Status string

// Skipped is by the user's wish, and Unchecked for want of a schema.
const (
	Valid     Status = "valid"
	Invalid   Status = "invalid"
	Unchecked Status = "unchecked"
	Skipped   Status = "skipped"
)

// Checked is a resource and the verdict on it.
type Checked struct {
	Resource Resource
	File     string
	Status   Status
}

// Merge leaves one finding for each cause: the first error, or else the first warning.
func Merge(findings []Finding) []Finding {
	var causes []string
	groups := map[string][]Finding{}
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
		}
		kept.AlsoIn, kept.Combinations = distinct(resources, kept.Resource, Resource{}), distinct(combinations)
		merged[i] = kept
	}
	return merged
}

func distinct[T comparable](items []T, except ...T) (kept []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] && !slices.Contains(except, item) {
			seen[item], kept = true, append(kept, item)
		}
	}
	return kept
}
