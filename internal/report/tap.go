package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"helm-validate/internal/finding"
)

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
