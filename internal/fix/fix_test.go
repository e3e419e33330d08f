package fix

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"helm-validate/internal/base/textfile"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// replacing returns a fake check. pairs alternates words and their replacements: each occurrence of a word is an
// error, and the replacement is its fix.
func replacing(d *Draft, pairs ...string) func() ([]finding.Report, error) {
	return func() ([]finding.Report, error) {
		content, err := fs.ReadFile(d, "a b.txt")
		file := textfile.New("a b.txt", string(content))
		var report finding.Report
		for i := 0; i < len(pairs); i += 2 {
			for at := range len(file.Text) {
				if !strings.HasPrefix(file.Text[at:], pairs[i]) {
					continue
				}
				place := renderer.Place{File: file, Start: at, End: at + len(pairs[i])}
				report.Findings = append(report.Findings, finding.Finding{
					Severity: finding.Error, Rule: pairs[i], Message: pairs[i], Location: finding.LocationOf(place),
					Fix: finding.Fix{File: file.Path, Replaces: place, Text: pairs[i+1], Automatic: true},
				})
			}
		}
		return []finding.Report{report}, err
	}
}

func fixed(t *testing.T, content []byte, pairs ...string) (*Draft, Result) {
	t.Helper()
	must(t, os.WriteFile("a b.txt", content, 0o644))
	d := &Draft{}
	result, err := d.Fix(replacing(d, pairs...))
	must(t, err)
	return d, result
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFile(t *testing.T, want []byte) {
	t.Helper()
	if got, err := os.ReadFile("a b.txt"); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("the file has %q (%v), want %q", got, err, want)
	}
}

// TestOnlyEditedBytesChange writes random texts with each kind of line ending and byte order mark. Saving the
// draft and applying its diff must both give the same bytes as a plain replacement.
func TestOnlyEditedBytesChange(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	pairs := []string{"<one>", "1", "<two>", "a\nb", "<new>", "\n"}
	words := []string{"<one>", "<two>", "<new>", "é", "😀", " # x", "\n", "\n", "\n", "\nk\nl\nm\nn\n"}
	for range 60 {
		text := "top\n"
		for range 1 + random.IntN(16) {
			text += words[random.IntN(len(words))]
		}
		ending := []string{"\n", "\r\n"}[random.IntN(2)]
		mark := []string{"", "", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}[random.IntN(5)]
		saved := func(text string) []byte {
			content, err := encodingOf([]byte(mark)).NewEncoder().Bytes([]byte(strings.ReplaceAll(text, "\n", ending)))
			must(t, err)
			return content
		}
		d, _ := fixed(t, saved(text), pairs...)
		want := saved(strings.NewReplacer(pairs...).Replace(text))
		valuesFiles := []string{"a b.txt"}[:random.IntN(2)]
		diff, _, err := d.Diff(Privacy{ValuesFiles: valuesFiles, IsSecret: func(string) bool { return false }})
		must(t, err)
		must(t, d.Save())
		wantFile(t, want)
		for _, command := range [][]string{{"git", "apply", "--unidiff-zero"}, {"patch", "-p1", "--binary"}} {
			if _, err := exec.LookPath(command[0]); err != nil || diff == "" {
				continue
			}
			must(t, os.WriteFile("a b.txt", saved(text), 0o644))
			apply := exec.Command(command[0], command[1:]...)
			apply.Stdin = strings.NewReader(diff)
			if output, err := apply.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s\n%s", command[0], err, output, diff)
			}
			wantFile(t, want)
		}
	}
}

func TestRounds(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		name, text, want, left string
		pairs                  []string
	}{
		{"one uncovers the next", "a a", "c c", "", []string{"a", "b", "b", "c"}},
		{"an overlapping edit waits", "abc", "xc", "", []string{"ab", "x", "bc", "y"}},
		{"two undo each other", "a", "b", "undo", []string{"a", "b", "b", "a"}},
		{"one does not help", "a b", "a c", "not remove", []string{"a", "a!", "b", "c"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			d, result := fixed(t, []byte(c.text), c.pairs...)
			must(t, d.Save())
			wantFile(t, []byte(c.want))
			left := strings.Join(result.Skipped, "\n")
			if !strings.Contains(left, c.left) || c.left == "" && left != "" {
				t.Errorf("left %q, want %q", left, c.left)
			}
		})
	}
}

func TestFileThatChangedMeanwhileIsKept(t *testing.T) {
	t.Chdir(t.TempDir())
	d, _ := fixed(t, []byte("a"), "a", "b")
	must(t, os.WriteFile("a b.txt", []byte("a!"), 0o644))
	if err := d.Save(); err == nil || !strings.Contains(err.Error(), "a b.txt changed") {
		t.Errorf("got %v", err)
	}
	wantFile(t, []byte("a!"))
}

func TestBrokenEncodingIsKept(t *testing.T) {
	t.Chdir(t.TempDir())
	content := []byte("\xff\xfea\x00\x00\xd8") // half of a surrogate pair
	d, result := fixed(t, content, "a", "b")
	must(t, d.Save())
	wantFile(t, content)
	if len(result.Skipped) != 1 {
		t.Errorf("left %q", result.Skipped)
	}
}
