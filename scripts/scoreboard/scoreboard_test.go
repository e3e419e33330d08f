package main

import (
	"math/rand/v2"
	"slices"
	"testing"

	"helm-validate/internal/finding"
)

func TestMistakes(t *testing.T) {
	for _, test := range []struct{ mistake, line, want string }{
		{"misspelt-key", "  - containerPort: 80", "  - containerPortz: 80"},
		{"port-range", "  port: {{ .Values.port }}", "  port: 70000"},
		{"port-range", "  port: {{- include", "  port: {{- include"},
		{"bad-name", "name: |", "name: |"},
		{"duplicate-key", "  protocol: TCP", "  protocol: TCP\n  protocol: Never"},
		{"removed-api", "apiVersion: apps/v1", "apiVersion: apps/v1beta1"},
		{"indent-call-short", "{{ a | nindent 4 | indent 4 }}", "{{ a | nindent 2 | indent 4 }}"},
		{"nil-pointer", "{{ or .Values.a.b .Values.c.d }}", "{{ or .Values.az.b .Values.c.d }}"},
		{"value-map-type", "podLabels: {}", "podLabels: {ssd: true}"},
	} {
		i := slices.IndexFunc(mistakes, func(m mistake) bool { return m.name == test.mistake })
		if got := mistakes[i].edit(test.line); got != test.want {
			t.Errorf("%s turns %q into %q, want %q", test.mistake, test.line, got, test.want)
		}
	}
}

func TestEditsCountCharacters(t *testing.T) {
	edit := finding.LineEdit{Location: finding.Location{Line: 2, Column: 2}, EndLine: 3, EndColumn: 2, Text: "-"}
	if got, want := edited("ä\néb\ncd\n", edit), "ä\né-d\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBaseline(t *testing.T) {
	renders := []string{"{port: 80, token: a, checksum: c}", "{port: 80, token: b, checksum: c}"}
	b, err := newBaseline(func() (output, error) {
		next := output{stdout: renders[0]}
		renders = renders[1:]
		return next, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for stream, want := range map[string]bool{
		"# comment\n---\nport:  80\ntoken: x\nchecksum: z\n": true,
		`{port: "80", token: a, checksum: c}`:                false,
		"{port: 80, checksum: c}":                            false,
		"{port: 80, token: a, checksum: c, labels: {}}":      false,
	} {
		if got := b.matches(output{stdout: stream}); got != want {
			t.Errorf("matches(%q) = %v, want %v", stream, got, want)
		}
	}
}

func TestBreakKeys(t *testing.T) {
	values := map[string]any{"image": map[string]any{"tag": "1"}, "port": 80}
	var moves []string
	for _, edit := range breakKeys("", values, rand.New(rand.NewPCG(1, 1))) {
		if _, taken := edit.to.Get(values); taken {
			t.Errorf("%s is written as %s, which is already set", edit.from, edit.to)
		}
		if edit.row == moved {
			moves = append(moves, edit.to.String())
		}
	}
	if want := []string{"tag", "image.port"}; !slices.Equal(moves, want) {
		t.Errorf("keys are moved to %q, want %q", moves, want)
	}
}

func TestTable(t *testing.T) {
	marks := []mark{
		{caught, ours, true, "a"}, {caught, piped, false, ""},
		{caught, ours, false, "b"}, {caught, piped, true, ""}, {oneError, ours, false, "b"},
	}
	const want = `| | helm-validate | kubeconform |
|---|---|---|
| Refused edits caught, of 2 | 1 | 1 |
| Reported as exactly one error, of 1 | 0 | |
- b
  - missed: Refused edits caught
  - missed: Reported as exactly one error
`
	if got := table([]row{caught, oneError}, []tool{ours, piped}, marks) + misses(marks); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
