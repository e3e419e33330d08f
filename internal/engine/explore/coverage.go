package explore

import "helm-validate/internal/engine/finding"

// Branches returns those of the chart, each with whether any render met it.
func (s *Survey) Branches() []finding.Branch {
	branches := make([]finding.Branch, len(s.branches))
	for i, b := range s.branches {
		branches[i] = finding.Branch{Location: finding.Location{File: b.File, Line: b.Line, Column: b.Column}, Rendered: s.visited[b.First]}
	}
	return branches
}
