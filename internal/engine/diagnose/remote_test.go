package diagnose

import (
	"testing"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/validate"
)

func TestClusterProblemIsTracedButNotFixed(t *testing.T) {
	const template = `apiVersion: v1
kind: ConfigMap
metadata: {name: a}
dat: {}
binaryData:
  a: {{ ternary .Values.first .Values.second false | b64enc }}
`
	result := checkedWith(t, template, nil)
	refusal := validate.Problem{
		Rule: validate.InvalidValue, Path: fieldpath.New("binaryData", "a"),
		Message: "refused by a webhook", Suggestion: "YQ==",
	}
	remote := judge.Problem{Remote: true, Document: result.Documents[0], Problem: refusal}
	result.Problems = append(result.Problems, remote)
	findings := finding.Merge(Findings(result))
	if len(findings) != 2 || findings[0].Fix.Text != "data" {
		t.Fatalf("got %v, want the misspelt field with its fix, and the cluster's problem", findings)
	}
	if f := findings[1]; f.Location.Line != 6 || f.Value.Key != "second" || len(f.OtherValues) > 0 || f.Fix.File != "" {
		t.Errorf("got %+v, want line 6, the one value that feeds the field, and no fix", f)
	}
}
