package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"helm-validate/internal/finding"
)

// A testCase is the unit of the JUnit and TAP formats: a resource with its findings, or a finding without a resource.
type testCase struct {
	finding.Checked
	name             string
	errors, warnings []finding.Finding
	// failsElsewhere is set if its errors are described under another resource of the same name.
	failsElsewhere bool
}

// testCases returns the cases of a report. A finding does not say which of several resources with the same name it
// concerns, so it is listed under the first. The other invalid resources with that name fail as well.
func testCases(report finding.Report) []testCase {
	cases := make([]testCase, len(report.Resources))
	first := map[caseKey]int{}
	for i, r := range slices.Backward(report.Resources) {
		cases[i] = testCase{Checked: r, name: r.Resource.String()}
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
			cases = append(cases, testCase{Checked: finding.Checked{File: f.Location.File}, name: f.Rule})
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

// A caseKey selects the resources with one name that can have a finding of one severity. An
// empty file means any file.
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

type (
	junitSuites struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Cases    []junitCase `xml:"testcase"`
		Output   string      `xml:"system-out,omitempty"`
	}
	junitCase struct {
		Name    string       `xml:"name,attr"`
		Class   string       `xml:"classname,attr"`
		Failure *junitReason `xml:"failure"`
		Skipped *junitReason `xml:"skipped"`
		Output  string       `xml:"system-out,omitempty"`
	}
	junitReason struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// junit writes a test case for each resource. Warnings become the output of their case.
func junit(w io.Writer, report finding.Report, _ Style) {
	suite := junitSuite{Name: "helm-validate", Output: strings.Join(urgentNotes(report), "\n")}
	for _, c := range testCases(report) {
		written := junitCase{Name: c.name, Class: c.File, Output: strings.Join(describeAll(c.warnings), "\n")}
		if c.failure() != "" {
			written.Failure = &junitReason{c.failure(), strings.Join(describeAll(c.errors), "\n")}
			suite.Failures++
		} else if c.skipped() {
			written.Skipped = &junitReason{Message: string(c.Status)}
			suite.Skipped++
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, written)
	}
	document, _ := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	fmt.Fprintf(w, "%s%s\n", xml.Header, document)
}

// tapLiteral keeps a name from being read as a directive such as # SKIP.
var tapLiteral = strings.NewReplacer(`\`, `\\`, "#", `\#`)

// tap writes a test point for each resource, and its findings as comments.
func tap(w io.Writer, report finding.Report, _ Style) {
	cases := testCases(report)
	fmt.Fprintf(w, "TAP version 13\n1..%d\n", len(cases))
	for _, note := range urgentNotes(report) {
		fmt.Fprintln(w, "# note: "+Printable(note))
	}
	for i, c := range cases {
		verdict, directive := "ok", ""
		if c.failure() != "" {
			verdict = "not ok"
		} else if c.skipped() {
			directive = " # SKIP " + string(c.Status)
		}
		fmt.Fprintf(w, "%s %d - %s%s\n", verdict, i+1, tapLiteral.Replace(Printable(c.File+": "+c.name)), directive)
		if c.failsElsewhere {
			fmt.Fprintln(w, "# "+c.failure())
		}
		for _, line := range describeAll(slices.Concat(c.errors, c.warnings)) {
			fmt.Fprintln(w, "# "+line)
		}
	}
}
