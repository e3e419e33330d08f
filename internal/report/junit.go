package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"helm-validate/internal/finding"
)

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
