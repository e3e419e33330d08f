package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/txtar"

	"helm-validate/internal/finding"
)

// A want describes one finding that a case must produce. Empty fields are not compared.
type want struct {
	Severity                finding.Severity
	Rule                    string
	Location, Value, Caller string
	Says                    []string
	// Lead says which of the finding's two places the user should edit: "value" for the line that sets the value, or
	// "location" for the line in the template.
	Lead finding.Lead
	// Fix is the text that the finding's fix inserts. NoFix is set if the finding must have no fix.
	Fix   *string
	NoFix bool
}

var headerLine = regexp.MustCompile(`(?m)^(run|exit|want|errors|never): (.*)$`)

// TestCases runs the small charts in testdata/cases, and checks their findings. The README in that folder explains the
// format.
func TestCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/cases/*/*.txtar")
	for _, file := range files {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(file, "testdata/cases/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			folder := t.TempDir()
			must(t, errors.Join(err, txtar.Write(archive, folder)))
			header := map[string][]string{}
			for _, line := range headerLine.FindAllStringSubmatch(string(archive.Comment), -1) {
				header[line[1]] = append(header[line[1]], line[2])
			}
			runCase(t, folder, header)
		})
	}
}

func runCase(t *testing.T, folder string, header map[string][]string) {
	arguments, err := shellquote.Split("--kube-version 1.34.3 " + header["run"][0])
	must(t, err)
	text, status := run(t, folder, append(arguments, "--output", "json=report.json")...)
	t.Log(text)
	if strconv.Itoa(status) != header["exit"][0] {
		t.Fatalf("exit status %d, want %s", status, header["exit"][0])
	}
	raw := read(t, filepath.Join(folder, "report.json"))
	checkAgainstSchema(t, raw)
	var report finding.Report
	must(t, json.Unmarshal([]byte(raw), &report))
	if len(header["want"]) == 0 && len(report.Findings) > 0 {
		t.Error("want no finding")
	}
	for _, line := range header["want"] {
		var w want
		if must(t, json.Unmarshal([]byte(line), &w)); !slices.ContainsFunc(report.Findings, w.matches) {
			t.Errorf("no finding like %s", line)
		}
	}
	if most, _ := strconv.Atoi(append(header["errors"], "1")[0]); report.Summary.Errors > most {
		t.Errorf("%d errors, want at most %d", report.Summary.Errors, most)
	}
	for _, secret := range header["never"] {
		if strings.Contains(text+raw, secret) {
			t.Errorf("the report has %q", secret)
		}
	}
	checkFixes(t, folder, arguments, raw)
}

func (w want) matches(f finding.Finding) bool {
	at := func(wanted string, l finding.Location) bool {
		return wanted == "" || wanted == fmt.Sprintf("%s:%d", l.File, l.Line)
	}
	words := strings.ToLower(f.Message + " " + f.Hint + " " + f.Path + " " + f.Reproduce + " " + f.Value.Flag)
	return w.Severity == f.Severity && (w.Rule == "" || w.Rule == f.Rule) && at(w.Location, f.Location) &&
		at(w.Value, f.Value.Location) &&
		(w.Caller == "" || slices.ContainsFunc(f.Callers, func(l finding.Location) bool { return at(w.Caller, l) })) &&
		(w.Lead == "" || w.Lead == cmp.Or(f.Lead, "location")) && (!w.NoFix || f.Fix.File == "") &&
		(w.Fix == nil || f.Fix.File != "" && *w.Fix == f.Fix.Text) &&
		!slices.ContainsFunc(w.Says, func(word string) bool { return !strings.Contains(words, strings.ToLower(word)) })
}

// run runs helm-validate in a folder, and returns its combined output and its exit status.
func run(t *testing.T, folder string, arguments ...string) (string, int) {
	command := exec.Command(program, arguments...)
	command.Dir, command.Env = folder, environment("HOME="+t.TempDir(), "PATH="+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		t.Fatal(err)
	}
	return string(output), command.ProcessState.ExitCode()
}

func read(t testing.TB, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	must(t, err)
	return string(content)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
