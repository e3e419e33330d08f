package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm-validate/internal/finding"
)

// checkFixes applies each fix by itself and runs the program again. The fix's finding must be gone, and no new finding
// may appear. If the case has a file fixed/NAME, the file NAME must have the same content after all the fixes.
func checkFixes(t *testing.T, folder string, arguments []string, rawReport string) {
	var report struct {
		Findings []struct {
			finding.Finding
			Fix finding.LineEdit `json:"fix"`
		}
	}
	must(t, json.Unmarshal([]byte(rawReport), &report))
	identity := func(f finding.Finding) string {
		return fmt.Sprintln(f.Severity, f.Rule, f.Location.File, f.Path, f.Message)
	}
	var known []string
	var fixes []finding.LineEdit
	for _, f := range report.Findings {
		known = append(known, identity(f.Finding))
	}
	for _, f := range report.Findings {
		if f.Fix.File == "" {
			continue
		}
		fixes = append(fixes, f.Fix)
		file := filepath.Join(folder, f.Fix.File)
		original := read(t, file)
		must(t, os.WriteFile(file, []byte(applied(original, f.Fix)), 0o644))
		text, _ := run(t, folder, append(slices.Clone(arguments), "--output", "json=fixed.json")...)
		var after finding.Report
		must(t, json.Unmarshal([]byte(read(t, filepath.Join(folder, "fixed.json"))), &after))
		for _, left := range after.Findings {
			if identity(left) == identity(f.Finding) && left.Location == f.Location ||
				!slices.Contains(known, identity(left)) {
				t.Errorf("after the fix %+v:\n%s", f.Fix, text)
			}
		}
		must(t, os.WriteFile(file, []byte(original), 0o644))
	}
	slices.SortFunc(fixes, func(a, b finding.LineEdit) int { return cmp.Or(b.Line-a.Line, b.Column-a.Column) })
	expected := os.DirFS(filepath.Join(folder, "fixed"))
	_ = fs.WalkDir(expected, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err // most cases have no such folder
		}
		text := read(t, filepath.Join(folder, name))
		for _, fix := range fixes {
			if fix.File == name {
				text = applied(text, fix)
			}
		}
		if want := read(t, filepath.Join(folder, "fixed", name)); text != want {
			t.Errorf("after the fixes, %s is:\n%s\nwant:\n%s", name, text, want)
		}
		return nil
	})
}

// applied returns text with a fix applied, using only the lines and columns that the JSON report gives.
func applied(text string, fix finding.LineEdit) string {
	content := strings.TrimPrefix(text, "\ufeff")
	lines := strings.SplitAfter(content, "\n")
	offset := func(line, column int) int {
		lineStart := len(text) - len(content) + len(strings.Join(lines[:line-1], ""))
		return lineStart + len(string([]rune(lines[line-1])[:column-1]))
	}
	return text[:offset(fix.Line, fix.Column)] + fix.Text + text[offset(fix.EndLine, fix.EndColumn):]
}
