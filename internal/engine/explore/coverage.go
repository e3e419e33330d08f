package explore

import "helm-validate/internal/finding"

// Branches returns the chart's branches, each marked with whether any render reached it.
func (s *Result) Branches() []finding.Branch {
	branches := make([]finding.Branch, len(s.branches))
	for i, b := range s.branches {
		location := finding.Location{File: b.File, Line: b.Line, Column: b.Column}
		branches[i] = finding.Branch{Location: location, Rendered: s.visited[b.First]}
	}
	return branches
}
