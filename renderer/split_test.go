package renderer

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/releaseutil"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
)

func TestSplittingAgreesWithHelm(t *testing.T) {
	pieces := []string{"---\n", "--- # note\n", "---", "a: b\n", "  c: d\n", "\n", "\r\n", "# x\n", "e: ---\n"}
	for seed := range uint64(2000) {
		dice, text := rand.New(rand.NewPCG(seed, 0)), ""
		for range dice.IntN(8) {
			text += pieces[dice.IntN(len(pieces))]
		}
		if strings.Count(strings.Join(strings.Fields(text), ""), "------") > 0 {
			continue // of two --- in a row, Helm leaves the second in the document, where YAML skips it
		}
		var ours, helms []string
		for _, p := range textfile.SplitRendered(text) {
			ours = append(ours, strings.TrimSpace(p.Text))
		}
		documents := releaseutil.SplitManifests(text)
		for i := range len(documents) {
			helms = append(helms, documents[fmt.Sprint("manifest-", i)])
		}
		if fmt.Sprintf("%q", ours) != fmt.Sprintf("%q", helms) {
			t.Errorf("%q: ours %q, Helm's %q", text, ours, helms)
		}
	}
}

// FuzzSplitter reads arbitrary text as a stream, and locates every field in it.
func FuzzSplitter(f *testing.F) {
	f.Add("---\n# Source: a/b.yaml\n---\nkind: List\nitems: [{a: &x 'é', b: *x, a: |\n}]\n...\n")
	f.Add("a: |\n  text\nb: \"c\\\"\"\r\n<<: {d: 1}\n--- x\n\t- y")
	f.Add("kind: A\nb: 1\nb: 2\n---\n\"a\nkind: b\"\n---\n...\nkind: C\n")
	f.Fuzz(func(t *testing.T, text string) {
		file := textfile.New("f", text)
		for _, d := range ReadManifests(file) {
			if !strings.HasPrefix(file.Text[d.Offset:], d.Text) {
				t.Fatalf("a document is not at its offset in %q", text)
			}
			checkLazyDecoding(t, d)
			if d.Broken() {
				offset, _ := d.Defect()
				d.Origin(Span{Start: offset, End: offset}).Position()
			}
			for path := range fieldpath.Walk(d.Object()) {
				entry := d.Find(path)
				d.Origin(entry.Key).Position()
				d.Origin(entry.Value).Line().Text()
			}
		}
	})
}

// checkLazyDecoding compares a document that was decoded lazily, and twice, with one that was decoded immediately.
func checkLazyDecoding(t *testing.T, d *Document) {
	t.Helper()
	if d.pinned {
		return
	}
	value, duplicates, err := yamldoc.Read(d.Text)
	eager := unwrap(textfile.Part{Text: d.Text}, nil, value, duplicates)
	if value == nil && err == nil || len(eager) != 1 || eager[0].IsCRD() {
		t.Fatalf("%q could not wait", d.Text)
	}
	d.Object()
	d.Forget()
	if !reflect.DeepEqual(d.Object(), eager[0].Object()) || d.Head() != eager[0].Head() ||
		len(d.Duplicates()) != len(duplicates) {
		t.Fatalf("%q is read otherwise later", d.Text)
	}
}
