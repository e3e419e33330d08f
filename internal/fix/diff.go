package fix

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine/redact"
	"helm-validate/renderer"
)

const contextLines = 3

// Privacy says what a diff must not show.
type Privacy struct {
	// ValuesFiles lists files that may have a secret on any line. Every values.yaml is treated the same way.
	ValuesFiles []string
	// IsSecret reports whether a line holds a known secret.
	IsSecret func(line string) bool
}

// Diff returns the edits as a unified diff, and remarks about what the diff leaves out. A diff with masked lines
// would not apply, so secrets are avoided instead: a file that may hold one gets no context lines, and a file with
// a secret on an edited line is left out.
func (d *Draft) Diff(privacy Privacy) (diff string, remarks []string, err error) {
	isValues := map[string]bool{}
	for _, name := range privacy.ValuesFiles {
		isValues[vfs.RealPath(name)] = true
	}
	var withoutContext []string
	for _, f := range d.changed() {
		hunks, err := f.hunks(contextLines)
		if err != nil {
			return "", nil, err
		}
		original := textfile.New(f.path, string(f.original))
		isPrivate := isValues[f.path] || filepath.Base(f.path) == "values.yaml" || redact.MentionsSecret(original) ||
			f.anyLine(hunks, redact.HasValues) || privacy.showsSecret(hunks)
		if isPrivate {
			if hunks, err = f.hunks(0); err != nil {
				return "", nil, err
			}
		}
		switch {
		case !strings.HasSuffix(string(f.original), original.Text): // decoding did more than drop a byte order mark
			remarks = append(remarks, f.name()+" is left out of the diff because it is UTF-16; --fix edits it")
		case privacy.showsSecret(hunks), f.anyLine(hunks, redact.HasSecretData):
			remarks = append(remarks,
				f.name()+" is left out of the diff because an edited line has a secret; --fix edits it")
		default:
			diff += unified(f.name(), hunks)
			if isPrivate {
				withoutContext = append(withoutContext, f.name())
			}
		}
	}
	if withoutContext != nil {
		remarks = append(remarks, "the diff has no context lines for "+strings.Join(withoutContext, ", ")+
			", which may hold secrets; apply it with patch -p1 or git apply --unidiff-zero")
	}
	return diff, remarks, nil
}

// showsSecret reports whether the hunks show a line with a known secret.
func (p Privacy) showsSecret(hunks []*udiff.Hunk) bool {
	return slices.ContainsFunc(hunks, func(h *udiff.Hunk) bool {
		return slices.ContainsFunc(h.Lines, func(line udiff.Line) bool { return p.IsSecret(line.Content) })
	})
}

// anyLine reports whether passes is true for a line that the hunks show. It tests both versions of the file, because a
// misspelt or misplaced line may only be recognisable as a secret once it is fixed.
func (f *file) anyLine(hunks []*udiff.Hunk, passes func(file *renderer.File, number int) bool) bool {
	before, after := textfile.New(f.path, string(f.original)), textfile.New(f.path, string(f.current))
	shift := 0 // how many lines the earlier hunks have added
	for _, h := range hunks {
		oldLine, newLine := h.FromLine, h.FromLine+shift
		for _, line := range h.Lines {
			inOld, inNew := line.Kind != udiff.Insert, line.Kind != udiff.Delete
			if inOld && passes(before, oldLine) || inNew && passes(after, newLine) {
				return true
			}
			if inOld {
				oldLine++
			}
			if inNew {
				newLine++
			}
		}
		shift = newLine - oldLine
	}
	return false
}

func (f *file) hunks(context int) ([]*udiff.Hunk, error) {
	before := string(f.original)
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, string(f.current)), context)
	return diff.Hunks, err
}

// unified prints hunks as a unified diff. The library's printer gets the line ranges wrong without context.
func unified(name string, hunks []*udiff.Hunk) string {
	if strings.Contains(name, " ") {
		name += "\t" // without the tab, patch would end the name at the space
	}
	var text strings.Builder
	fmt.Fprintf(&text, "--- a/%s\n+++ b/%s\n", name, name)
	shift := 0
	for _, h := range hunks {
		var body strings.Builder
		counts := map[udiff.OpKind]int{}
		for _, line := range h.Lines {
			counts[line.Kind]++
			body.WriteString(linePrefixes[line.Kind] + line.Content)
			if !strings.HasSuffix(line.Content, "\n") {
				body.WriteString("\n\\ No newline at end of file\n")
			}
		}
		before, after := counts[udiff.Equal]+counts[udiff.Delete], counts[udiff.Equal]+counts[udiff.Insert]
		fmt.Fprintf(&text, "@@ -%s +%s @@\n", lineRange(h.FromLine, before), lineRange(h.FromLine+shift, after))
		text.WriteString(body.String())
		shift += after - before
	}
	return text.String()
}

var linePrefixes = map[udiff.OpKind]string{udiff.Equal: " ", udiff.Delete: "-", udiff.Insert: "+"}

// lineRange formats a hunk's range. In a unified diff, an empty range names the line before it.
func lineRange(first, count int) string {
	if count == 0 {
		first--
	}
	return fmt.Sprintf("%d,%d", first, count)
}
