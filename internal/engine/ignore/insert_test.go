package ignore

import (
	"math/rand/v2"
	"strings"
	"testing"
	"text/template"

	"helm-validate/internal/base/textfile"
	"helm-validate/renderer"
)

func withEdit(edit textfile.Edit) *renderer.File {
	return &renderer.File{Text: edit.File.Text[:edit.Start] + edit.NewText + edit.File.Text[edit.End:]}
}

func TestCommentsInTemplatesHideAndPrintNothing(t *testing.T) {
	pieces := []string{
		"a: b", " ", "  ", "\n", "\n", "\r\n", "{{ 1 }}", "{{- 2 }}", "{{ 3 -}}", "{{ print 4\n5\n6 }}",
		"{{- print 7\n8 -}}", "{{/* a */}}", "{{-9}}", "# c",
	}
	render := func(text string) string {
		var output strings.Builder
		if err := template.Must(template.New("").Parse(text)).Execute(&output, nil); err != nil {
			t.Fatal(err)
		}
		return output.String()
	}
	offered := 0
	for seed := range uint64(2000) {
		dice, file := rand.New(rand.NewPCG(seed, 0)), &renderer.File{}
		for range 1 + dice.IntN(10) {
			file.Text += pieces[dice.IntN(len(pieces))]
		}
		number, edited := 1+dice.IntN(3), file
		for _, id := range []string{"wrong-type", "unknown-field"} {
			if edit, possible := InTemplate(edited.Line(number), id); possible {
				edited, offered = withEdit(edit), offered+1
				if render(edited.Text) != render(file.Text) || !ByComment(edited.Line(number), id) ||
					!ByComment(edited.Line(number), "wrong-type") {
					t.Fatalf("seed %d: %q became %q", seed, file.Text, edited.Text)
				}
			}
		}
	}
	if offered < 2500 {
		t.Errorf("only %d comments were offered", offered)
	}
}

func TestCommentsInYAML(t *testing.T) {
	const comment = "# helm-validate:ignore "
	for text, want := range map[string]string{
		"a:\n  b: c\n":                   "a:\n  " + comment + "wrong-type\n  b: c\n",
		"a:\r\n- b\r\n":                  "a:\r\n" + comment + "wrong-type\r\n- b\r\n",
		comment + "unused-value\nb: c\n": comment + "wrong-type, unused-value\nb: c\n",
		"a: |\n  text\n":                 "",
		"a: \"one\n  two\"\n":            "",
		"a: [\n  broken\n":               "",
	} {
		got := ""
		if edit, possible := InYAML((&renderer.File{Text: text}).Line(2), "wrong-type"); possible {
			got = withEdit(edit).Text
		}
		if got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
