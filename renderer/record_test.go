package renderer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Each template increments a counter in the values, so the output shows that each ran once, in Helm's order.
func TestTemplatesGoOnPastAnyFailures(t *testing.T) {
	const count = 30
	for seed := range uint64(20) {
		dice := rand.New(rand.NewPCG(seed, 0))
		files := map[string]string{"values.yaml": "ran: 0", "templates/zz.txt": "{{ if .part }}included{{ end }}"}
		var failing, printed []string
		for i := range count {
			name, text := fmt.Sprintf("templates/%02d.yaml", i), `{{ $_ := set .Values "ran" (add1 .Values.ran) }}`
			if i == 0 || dice.IntN(3) == 0 {
				text, failing = text+`{{ fail "no" }}`, append(failing, "c/"+name)
			} else {
				text += `ran: {{ .Values.ran }} ` +
					`{{ include (print .Template.BasePath "/z" "z.txt") (dict "part" true) }}`
				printed = append(printed, fmt.Sprintf("ran: %d included", count-i))
			}
			files[name] = text
		}
		output := releaseOf(t, 3+int(seed%2), files).Render()
		var failed, got []string
		for _, f := range output.Failures {
			failed = append(failed, f.Template)
		}
		for _, d := range output.Documents {
			got = append(got, strings.TrimSpace(d.Text))
		}
		if !slices.Equal(failed, failing) || !slices.Equal(got, printed) {
			t.Fatalf("seed %d: %q failed, want %q; %q was printed, want %q", seed, failed, failing, got, printed)
		}
	}
}
