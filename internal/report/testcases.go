package report

import (
	"fmt"
	"slices"

	"helm-validate/internal/finding"
)

// A testCase is the unit of the JUnit and TAP formats: a resource with its findings, or a finding without a resource.
type testCase struct {
	finding.CheckedResource
	name             string
	errors, warnings []finding.Finding
	// failsElsewhere is set if the resource's errors are described under another resource of the same name.
	failsElsewhere bool
}

// testCases returns the cases of a report. A finding does not say which of several resources with the same name it
// concerns, so it is listed under the first. The other invalid resources with that name fail as well.
func testCases(report finding.Report) []testCase {
	cases := make([]testCase, len(report.Resources))
	first := map[caseKey]int{}
	for i, r := range slices.Backward(report.Resources) {
		cases[i] = testCase{CheckedResource: r, name: r.Resource.String()}
		for _, file := range []string{r.File, ""} {
			first[caseKey{r.Resource, file, finding.Warning}] = i
			if r.Status == finding.Invalid {
				first[caseKey{r.Resource, file, finding.Error}] = i
			}
		}
	}
	failing := map[finding.Resource]bool{}
	for _, f := range report.Findings {
		var concerned []int
		for _, resource := range append([]finding.Resource{f.Resource}, f.AlsoIn...) {
			i, found := first[caseKey{resource, templateOf(f), f.Severity}]
			if !found {
				i, found = first[caseKey{resource, "", f.Severity}]
			}
			if found && resource != (finding.Resource{}) {
				concerned = append(concerned, i)
			}
		}
		if concerned == nil {
			concerned = []int{len(cases)}
			file := finding.CheckedResource{File: f.Location.File}
			cases = append(cases, testCase{CheckedResource: file, name: f.Rule})
		}
		for _, i := range concerned {
			if f.Severity == finding.Error {
				cases[i].errors = append(cases[i].errors, f)
				failing[cases[i].Resource] = true
			} else {
				cases[i].warnings = append(cases[i].warnings, f)
			}
		}
	}
	seen := map[string]int{}
	for i, c := range cases {
		// Some viewers show only one case for each name, even if the files differ.
		if seen[c.name]++; seen[c.name] > 1 {
			cases[i].name = fmt.Sprintf("%s (%d)", c.name, seen[c.name])
		}
		if c.Status == finding.Invalid && c.Resource != (finding.Resource{}) && len(c.errors) == 0 {
			cases[i].failsElsewhere = failing[c.Resource]
		}
	}
	return cases
}

// A caseKey is used to look up the test case that a finding belongs to, by the finding's resource, file and severity.
// An empty file matches any file.
type caseKey struct {
	resource finding.Resource
	file     string
	severity finding.Severity
}

// templateOf returns the file whose output a finding is about.
func templateOf(f finding.Finding) string {
	if len(f.Callers) > 0 {
		return f.Callers[len(f.Callers)-1].File
	}
	return f.Location.File
}

// failure returns why the case fails, or "".
func (c testCase) failure() string {
	switch {
	case len(c.errors) > 0:
		return c.errors[0].Message
	case c.failsElsewhere:
		return "the errors are listed under another resource of this name"
	}
	return ""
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
