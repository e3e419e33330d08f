package report

import (
	"testing"

	"helm-validate/internal/finding"
)

func TestEveryReportIsRecognized(t *testing.T) {
	unplaced := finding.Finding{Severity: finding.Warning, Rule: "unused-value", Message: "nothing reads a"}
	placed := unplaced
	placed.Location = finding.Location{File: "my chart/values.yaml", Line: 1, Column: 1}
	pod := finding.Resource{Kind: "Pod", Name: "a"}
	valid := finding.CheckedResource{Resource: pod, File: "a.yaml", Status: finding.Valid}
	for _, report := range []finding.Report{
		{},
		{Findings: []finding.Finding{placed}},
		{Findings: []finding.Finding{unplaced}},
		{Notes: []finding.Note{{Text: "a baseline was recorded", Urgent: true}}},
		{Resources: []finding.CheckedResource{valid}},
		{Coverage: []finding.Coverage{{Chart: "shop"}}},
	} {
		for _, format := range Names() {
			for _, style := range []Style{{}, {Quiet: true}, {Summary: true}, {Verbose: true}} {
				if output := written(t, format, finding.Combine(report), style); !Recognize(output) {
					t.Errorf("%s with %+v is not recognized:\n%s", format, style, output)
				}
			}
		}
	}
}

func TestOtherFilesAreNoReports(t *testing.T) {
	for _, text := range []string{
		"replicas: 3\n", "note: ask first\nreplicas: 3\n", "error: none\n", `{"version": 1, "findings": []}`,
		`[{"op": "remove"}]`, "{{ .Values.a }}\n", "# Notes\n",
	} {
		if Recognize(text) {
			t.Errorf("%q is taken for a report", text)
		}
	}
}
