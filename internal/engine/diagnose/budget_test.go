package diagnose

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// unindentedData is a ConfigMap with one mistake that causes two errors. Only a trial render can show that
// they have the same cause.
const unindentedData = `---
apiVersion: v1
kind: ConfigMap
metadata:
  name: map-%d
data:
{{- dict "a" "b" "c" "d" | toYaml | nindent 0 }}
`

// diagnosed checks a template that has the given number of mistakes, and that first evaluates the expression action.
// It returns the merged findings, and the expression's result in each render.
func diagnosed(t *testing.T, action string, mistakes int) (findings []finding.Finding, results []string) {
	template := `{{- $_ := lookup "v1" "Secret" "" (` + action + ") }}\n"
	for i := range mistakes {
		template += fmt.Sprintf(unindentedData, i)
	}
	var mutex sync.Mutex
	result := checkedWith(t, template, func(_, _, _, name string) (map[string]any, error) {
		mutex.Lock()
		defer mutex.Unlock()
		results = append(results, name)
		return nil, nil
	})
	return finding.Merge(Findings(result)), results
}

func TestTrialsMakeNoFurtherKeys(t *testing.T) {
	const mistakes = 8
	findings, keys := diagnosed(t, `(genSignedCert "a" nil nil 1 (genCA "ca" 1)).Key`, mistakes)
	if len(findings) != mistakes {
		t.Errorf("got %d findings, want %d", len(findings), mistakes)
	}
	distinct := map[string]bool{}
	for _, key := range keys {
		distinct[key] = true
		if !strings.Contains(key, "PRIVATE KEY") {
			t.Fatalf("got %q for a key", key)
		}
	}
	// One key is for the first render, one for the traced render, and one is shared by all trial renders.
	if len(keys) < mistakes || len(distinct) != 3 {
		t.Errorf("%d renders made %d keys, want 3", len(keys), len(distinct))
	}
}

func TestTheBudgetCountsWhatARenderDoes(t *testing.T) {
	cost := func(template string) int {
		trials := newTrials(checkedWith(t, template+fmt.Sprintf(unindentedData, 0), nil))
		trials.chargeRender(trials.Release, trials.Documents[0].Template)
		return int(trials.spent.Load())
	}
	plain := cost("")
	for template, more := range map[string]int{
		"{{ range until 5000 }}{{ $_ := 1 }}{{ end }}": 5000 * stepCost,
		// The text that tpl runs is not known, so it counts as a slow call.
		`{{ range until 50 }}{{ $_ := tpl "a" $ }}{{ end }}`:    50*tplCost + slowCallCost,
		`{{ if false }}{{ $_ := tpl .Values.slow $ }}{{ end }}`: 0,
		"{{ $_ := tpl .Values.slow $ }}":                        slowCallCost,
	} {
		if got := cost(template) - plain; got < more || got > more+renderCost {
			t.Errorf("%s costs %d more, want about %d", template, got, more)
		}
	}
}

func TestNestingLimitSkipsTrials(t *testing.T) {
	renders := 0
	nested := strings.Repeat("[", 600) + strings.Repeat("]", 600)
	template := `{{- $_ := lookup "v1" "Secret" "" "a" }}` +
		"\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: " + nested + "\n"
	findings := Findings(checkedWith(t, template, func(_, _, _, _ string) (map[string]any, error) {
		renders++
		return nil, nil
	}))
	if len(findings) != 1 || findings[0].Rule != renderer.InvalidYAML || findings[0].Hint != "" || renders != 2 {
		t.Errorf("got %v after %d renders, want invalid YAML with no hint after 2", findings, renders)
	}
}
