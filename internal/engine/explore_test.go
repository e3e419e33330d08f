package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"helm-validate/internal/engine"
)

const manySwitches = 600

// switchboard returns a job for a chart with many boolean values, each of which enables one branch. The branch
// numbered faulty has a mistake, and a few others call fail or require a value that is not set.
func switchboard(faulty int) engine.Job {
	files := fstest.MapFS{
		"c/Chart.yaml": {Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")}, "c/values.yaml": {},
	}
	for i := range manySwitches {
		name := fmt.Sprintf("c/templates/%d.yaml", i%6)
		if files[name] == nil {
			files[name] = &fstest.MapFile{
				Data: fmt.Appendf(nil, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map-%d}\ndata:\n  a: b\n", i),
			}
		}
		body := fmt.Sprintf("  key%d: a", i)
		switch {
		case i == faulty:
			body = "  faulty: 1"
		case i%70 == 0:
			body = `  {{ fail "not supported" }}`
		case i%90 == 0:
			body = fmt.Sprintf(`  key%d: {{ required "set it" .Values.text%[1]d | quote }}`, i)
		}
		files[name].Data = fmt.Appendf(files[name].Data, "{{- if .Values.switch%d }}\n%s\n{{- end }}\n", i, body)
		files["c/values.yaml"].Data = fmt.Appendf(files["c/values.yaml"].Data, "switch%d: false\n", i)
	}
	return engine.Job{
		Files: &files, Input: engine.Input{Chart: "c"},
		Checks: engine.Checks{Explore: true, ExploreBudget: manySwitches / 4},
	}
}

func TestExploringFindsOneSwitchAmongManyInFewRenders(t *testing.T) {
	for seed := range uint64(3) {
		faulty := rand.New(rand.NewPCG(seed, 0)).IntN(manySwitches)
		report, err := engine.Check(t.Context(), switchboard(faulty), engine.Env{})
		if err != nil || len(report.Findings) != 1 || len(report.Notes) > 0 {
			t.Fatalf("seed %d: want one finding within the budget, got %v %+v %+v", seed, err, report.Findings,
				report.Notes)
		}
		if got, want := report.Findings[0].Reproduce, fmt.Sprintf("--set switch%d=true", faulty); got != want {
			t.Errorf("seed %d: reproduce with %s, want %s", seed, got, want)
		}
		if c := report.Coverage[0]; c.Rendered != c.Branches {
			t.Errorf("seed %d: rendered %d of %d branches", seed, c.Rendered, c.Branches)
		}
	}
}

func TestAnInterruptedExplorationKeepsWhatItFound(t *testing.T) {
	ctx, interrupt := context.WithCancelCause(t.Context())
	defer interrupt(nil)
	job := switchboard(6) // among the first to be tried
	progress := func(status string) {
		if strings.Contains(status, " 24 renders") {
			interrupt(engine.ErrInterrupted)
		}
	}
	report, err := engine.Check(ctx, job, engine.Env{Progress: progress})
	if !errors.Is(err, engine.ErrInterrupted) || len(report.Findings) != 1 {
		t.Fatalf("want the finding beside the interruption, got %v %+v", err, report.Findings)
	}
	if c := report.Coverage[0]; c.Rendered == c.Branches {
		t.Error("it went on to the end")
	}
}
