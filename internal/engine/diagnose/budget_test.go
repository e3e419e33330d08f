package diagnose

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// strays is a ConfigMap with one mistake that shows as two errors, which only a trial can join.
const strays = "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map-%d\ndata:\n{{- dict \"a\" \"b\" \"c\" \"d\" | toYaml | nindent 0 }}\n"

// diagnosed returns the merged findings for a template that begins with an action, and what
// that action gave in each render.
func diagnosed(t *testing.T, action string, mistakes int) (findings []finding.Finding, results []string) {
	template := `{{- $_ := lookup "v1" "Secret" "" (` + action + ") }}\n"
	for i := range mistakes {
		template += fmt.Sprintf(strays, i)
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
		if distinct[key] = true; !strings.Contains(key, "PRIVATE KEY") {
			t.Fatalf("got %q for a key", key)
		}
	}
	// One is for the verdict, one for the trace, and one for all the trials.
	if len(keys) < mistakes || len(distinct) != 3 {
		t.Errorf("%d renders made %d keys, want 3", len(keys), len(distinct))
	}
}

func TestTheBudgetCountsWhatARenderDoes(t *testing.T) {
	cost := func(template string) int {
		trials := newTrials(checkedWith(t, template+fmt.Sprintf(strays, 0), nil))
		trials.chargeRender(trials.Release, trials.Documents[0].Template)
		return trialBudget - trials.budget
	}
	plain := cost("")
	for template, more := range map[string]int{
		"{{ range until 5000 }}{{ $_ := 1 }}{{ end }}":          5000 * stepCost,
		`{{ range until 50 }}{{ $_ := tpl "a" $ }}{{ end }}`:    50*tplCost + slowCallCost, // which text tpl runs is not known
		`{{ if false }}{{ $_ := tpl .Values.slow $ }}{{ end }}`: 0,
		"{{ $_ := tpl .Values.slow $ }}":                        slowCallCost,
	} {
		if got := cost(template) - plain; got < more || got > more+renderCost {
			t.Errorf("%s costs %d more, want about %d", template, got, more)
		}
	}
}

func TestALimitGetsNoTrial(t *testing.T) {
	renders := 0
	nested := strings.Repeat("[", 600) + strings.Repeat("]", 600)
	findings := Findings(checkedWith(t, `{{- $_ := lookup "v1" "Secret" "" "a" }}`+fmt.Sprintf("\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: %s\n", nested),
		func(_, _, _, _ string) (map[string]any, error) {
			renders++
			return nil, nil
		}))
	if len(findings) != 1 || findings[0].Rule != renderer.InvalidYAML || findings[0].Hint != "" || renders != 2 {
		t.Errorf("got %v after %d renders, want invalid YAML with no hint after the verdict and the trace", findings, renders)
	}
}
