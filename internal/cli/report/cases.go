package report

import (
	"helm-validate/internal/engine/finding"
)

// A testCase is a resource with its findings, or a finding that has no resource. It is
// the unit of the formats that were made for test results.
type testCase struct {
	finding.Checked
	name             string
	errors, warnings []finding.Finding
}

func testCases(report finding.Report) []testCase {
	var cases []testCase
	caseOf := map[finding.Resource][]int{}
	for i, r := range report.Resources {
		cases, caseOf[r.Resource] = append(cases, testCase{Checked: r, name: r.Resource.String()}), append(caseOf[r.Resource], i)
	}
	for _, f := range report.Findings {
		var concerned []int
		for _, resource := range append([]finding.Resource{f.Resource}, f.AlsoIn...) {
			for _, i := range caseOf[resource] {
				if resource != (finding.Resource{}) && (f.Severity == finding.Warning || cases[i].Status == finding.Invalid) {
					concerned = append(concerned, i)
				}
			}
		}
		if concerned == nil {
			concerned = []int{len(cases)}
			cases = append(cases, testCase{Checked: finding.Checked{File: f.Location.File}, name: f.Rule})
		}
		for _, i := range concerned {
			if f.Severity == finding.Error {
				cases[i].errors = append(cases[i].errors, f)
			} else {
				cases[i].warnings = append(cases[i].warnings, f)
			}
		}
	}
	return cases
}

func (c testCase) skipped() bool {
	return len(c.errors) == 0 && (c.Status == finding.Skipped || c.Status == finding.Unchecked)
}

func describeAll(findings []finding.Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, headline(f, Style{}))
		for _, detail := range details(f) {
			lines = append(lines, "  "+Printable(detail))
		}
	}
	return lines
}
