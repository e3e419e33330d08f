package diagnose

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
	"helm-validate/validate"
)

const misspelt = `{{- $_ := lookup "v1" "Secret" "" "" -}}
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
dat: {}
`

// checked returns the result for a chart whose template fails once it has rendered goodRenders times.
func checked(t *testing.T, goodRenders int32) judge.Result {
	var renders atomic.Int32
	return checkedWith(t, misspelt, func(_, _, _, _ string) (map[string]any, error) {
		if renders.Add(1) > goodRenders {
			panic("fault")
		}
		return nil, nil
	})
}

// checkedWith returns the result for a chart with one template.
func checkedWith(
	t *testing.T, template string, lookup func(apiVersion, kind, namespace, name string) (map[string]any, error),
) judge.Result {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, fstest.MapFS{
		"Chart.yaml":       {Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")},
		"templates/a.yaml": {Data: []byte(template)},
		"values.yaml":      {Data: []byte(`{first: one, second: two, slow: '{{ genPrivateKey "ecdsa" }}'}`)},
	}))
	chart, err := renderer.Load(folder, 3)
	must(t, err)
	release, err := chart.Release(nil, renderer.Options{KubeVersion: "v1.34.0", Lookup: lookup})
	must(t, err)
	validator, err := validate.New(validate.Options{})
	must(t, err)
	checker := judge.Checker{Validator: validator, Panics: &panics.Log{}}
	result, err := checker.Output(checker.Render(release))
	must(t, err)
	result.Release = release
	return result
}

func TestFindingSurvivesPanic(t *testing.T) {
	panicking := checked(t, 100)
	panicking.Checker.Validator = nil
	for name, c := range map[string]struct {
		result             judge.Result
		approximate, fixed bool
	}{
		"no fault":       {checked(t, 100), false, true},
		"tracing fails":  {checked(t, 1), true, false},
		"trials fail":    {checked(t, 2), false, false},
		"a trial panics": {panicking, true, false},
	} {
		findings := Findings(c.result)
		if len(findings) != 1 || findings[0].Severity != finding.Error || findings[0].Rule != validate.UnknownField {
			t.Fatalf("%s: got %v, want the one unknown field", name, findings)
		}
		if f := findings[0]; f.Location.Approximate != c.approximate || (f.Fix.Text == "data") != c.fixed {
			t.Errorf("%s: got the place %#v and the fix %#v", name, f.Location, f.Fix)
		}
	}
	caught := panicking.Checker.Panics.All()
	if len(caught) != 1 || !strings.Contains(caught[0].Stack, "validate.(*Validator)") {
		t.Errorf("got the panics %v, want one with its original stack", caught)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
