package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"helm-validate/internal/finding"
)

func written(t *testing.T, format string, report finding.Report, style Style) string {
	t.Helper()
	var output strings.Builder
	if err := formats[format].Write(&output, report, style); err != nil {
		t.Fatal(err)
	}
	return output.String()
}

func TestUrgentNotesShowInEveryFormat(t *testing.T) {
	report := finding.Report{Notes: []finding.Note{{Text: "a baseline was recorded", Urgent: true}}}
	for _, format := range Names() {
		for _, style := range []Style{{}, {Quiet: true}, {Summary: true}} {
			if output := written(t, format, report, style); strings.Count(output, "a baseline was recorded") != 1 {
				t.Errorf("%s with %+v should have the note once:\n%s", format, style, output)
			}
		}
	}
}

func TestQuietLeavesOnlyErrors(t *testing.T) {
	report := finding.Report{
		Findings: []finding.Finding{
			{Severity: finding.Error, Message: "refused"}, {Severity: finding.Warning, Message: "doubtful"},
		},
		Notes: []finding.Note{{Text: "an aside"}},
	}
	for _, format := range []string{"text", "short"} {
		output := written(t, format, report, Style{Quiet: true})
		if !strings.Contains(output, "refused") || strings.Contains(output, "doubtful") ||
			strings.Contains(output, "an aside") {
			t.Errorf("%s:\n%s", format, output)
		}
	}
}

// namesakes returns a report on resources that share one name, each with its own error.
func namesakes(count int, file func(i int) string) (report finding.Report) {
	resource := finding.Resource{APIVersion: "v1", Kind: "ConfigMap", Name: "same"}
	for i := range count {
		report.Resources = append(report.Resources, finding.CheckedResource{
			Resource: resource, File: file(i), Status: finding.Invalid,
		})
		report.Findings = append(report.Findings, finding.Finding{
			Severity: finding.Error, Rule: "unknown-field", Message: fmt.Sprintf("mistake %d.", i),
			Resource: resource, Location: finding.Location{File: file(i), Line: i + 1, Column: 1},
		})
	}
	return report
}

func TestSizeIsLinearInResourcesOfOneName(t *testing.T) {
	oneFile := func(int) string { return "all.yaml" }
	for _, format := range Names() {
		small, large := written(t, format, namesakes(100, oneFile), Style{}),
			written(t, format, namesakes(1000, oneFile), Style{})
		isComplete := strings.Contains(large, "mistake 999.") || format == "markdown" // markdown is truncated
		if len(large) > 12*len(small) || !isComplete {
			t.Errorf("%s takes %d bytes for 100 resources and %d for 1000", format, len(small), len(large))
		}
	}
	if output := written(t, "tap", namesakes(3, oneFile), Style{}); strings.Count(output, "not ok") != 3 {
		t.Errorf("each of three should fail:\n%s", output)
	}
}

func TestAFindingGoesToTheResourceOfItsFile(t *testing.T) {
	for i, c := range testCases(namesakes(3, func(i int) string { return fmt.Sprint(i, ".yaml") })) {
		if len(c.errors) != 1 || c.errors[0].Location.File != c.File {
			t.Errorf("case %d, of %s, has %v", i, c.File, c.errors)
		}
	}
}

func TestPrintable(t *testing.T) {
	if got, want := Printable("a\tb\n\x1b[31m\u202eé"), "a\tb"+`\n\x1b[31m\u202e`+"é"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryFormatLeadsWithTheLineToEdit(t *testing.T) {
	f := finding.Finding{
		Severity: finding.Error, Rule: "invalid-value", Message: "too many",
		Location: finding.Location{File: "app.yaml", Line: 71, Column: 1},
		Value:    finding.Value{Key: "replicas", Location: finding.Location{File: "prod.yaml", Line: 32, Column: 1}},
		Lead:     finding.ByValue,
	}
	for format, lead := range map[string]string{
		"text": `^prod.yaml:32:1: error`, "short": `^prod.yaml:32:1: error`, "github": `file=\S*prod.yaml,line=32,`,
		"gitlab": `"path": "\S*prod.yaml",\s+"lines": {\s+"begin": 32`,
		"sarif":  `"locations": [^\]]*prod.yaml[^\]]*"startLine": 32`,
		"junit":  `>prod.yaml:32:1: error`, "tap": `# prod.yaml:32:1: error`, "json": `"lead": "value"`,
	} {
		output := written(t, format, finding.Report{Findings: []finding.Finding{f}}, Style{})
		if !regexp.MustCompile(lead).MatchString(output) ||
			format != "json" && !strings.Contains(output, "used at app.yaml:71:1") {
			t.Errorf("%s should lead with the value, and name the template:\n%s", format, output)
		}
	}
}

func TestNamesakesAreToldApart(t *testing.T) {
	report := namesakes(3, func(int) string { return "all.yaml" })
	for i := range report.Findings {
		report.Findings[i].Message = "the same words"
	}
	for format, name := range map[string]string{
		"gitlab": `"fingerprint": "\w+"`, "sarif": `"helmValidate/v1": "\w+"`, "junit": `<testcase name="[^"]+"`,
	} {
		names := regexp.MustCompile(name).FindAllString(written(t, format, report, Style{}), -1)
		if slices.Sort(names); len(slices.Compact(names)) != 3 {
			t.Errorf("%s should have three that differ: %q", format, names)
		}
	}
}
