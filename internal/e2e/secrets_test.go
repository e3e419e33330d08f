package e2e

import (
	"errors"
	"flag"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/txtar"

	"helm-validate/internal/report"
)

var allCases = flag.Bool("all-cases", false, "plant secrets in every case, and not only in a sample")

var runLine = regexp.MustCompile(`(?m)^run: (.*)$`)

// TestNoOutputShowsASecret puts unique random strings (markers) wherever the cases in testdata/cases could hold a
// secret, and checks that no output contains one. It takes every case about secrets, and a sample of the others. The
// flag -seed varies the sample and the markers.
func TestNoOutputShowsASecret(t *testing.T) {
	files, _ := filepath.Glob("testdata/cases/*/*.txtar")
	for _, file := range files {
		name := strings.TrimSuffix(strings.TrimPrefix(file, "testdata/cases/"), ".txtar")
		hash := fnv.New64()
		_, _ = hash.Write([]byte(name))
		random := rand.New(rand.NewPCG(*seed, hash.Sum64()))
		inSample, withEditor := random.IntN(6) == 0, random.IntN(4) == 0
		if !inSample && !*allCases && !strings.HasPrefix(name, "secrets/") {
			continue
		}
		archive, err := txtar.ParseFile(file)
		must(t, err)
		arguments, err := shellquote.Split(string(runLine.FindSubmatch(archive.Comment)[1]))
		must(t, err)
		arguments = slices.DeleteFunc(arguments, func(argument string) bool { return argument == "--diff" })
		p := &planter{random: random}
		if p.plant(archive, arguments); len(p.markers) == 0 {
			continue // the case has no place for a secret
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			must(t, txtar.Write(archive, folder))
			outputs := commandOutputs(t, folder, arguments)
			maps.Copy(outputs, planOutputs(t, folder, archive, arguments, p))
			if withEditor {
				outputs["the language server"] = editorTranscript(t, folder, archive, arguments)
			}
			for output, text := range outputs {
				if excerpt := p.search(text); excerpt != "" {
					t.Errorf("%s shows a secret:\n%s", output, excerpt)
				}
			}
			if t.Failed() {
				t.Logf("helm validate %s\n%s", shellquote.Join(arguments...), txtar.Format(archive))
			}
		})
	}
}

// planOutputs runs a case with --plan twice: as it is, and as an upgrade from a copy that has different markers. It
// returns both plans in every format, keyed by a description.
func planOutputs(
	t *testing.T, folder string, archive *txtar.Archive, arguments []string, p *planter,
) map[string]string {
	outputs := map[string]string{}
	plan := func(name, folder string, flags ...string) {
		for format, text := range formatOutputs(t, folder, slices.Concat(arguments, flags)) {
			outputs[name+" in "+format] = text
		}
	}
	plan("the plan", folder, "--plan")
	if _, err := exec.LookPath("git"); err != nil || slices.Contains(arguments, "--upgrade-from") {
		return outputs
	}
	var replacements []string
	for _, marker := range slices.Clone(p.markers) {
		replacements = append(replacements, marker, p.marker())
	}
	earlier := strings.NewReplacer(replacements...).Replace(string(txtar.Format(archive)))
	checkout := t.TempDir()
	must(t, txtar.Write(txtar.Parse([]byte(earlier)), checkout))
	for _, command := range []string{"init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"} {
		must(t, exec.Command("git", append([]string{"-C", checkout}, strings.Fields(command)...)...).Run())
	}
	for _, file := range archive.Files {
		must(t, os.WriteFile(filepath.Join(checkout, file.Name), file.Data, 0o644))
	}
	plan("the plan of an upgrade", checkout, "--plan", "--since", "HEAD")
	return outputs
}

// formatOutputs runs the command once, and returns the terminal's text and the report in each format, by name. If the
// command refuses its input, there is no report.
func formatOutputs(t *testing.T, folder string, arguments []string) map[string]string {
	outputs, written := map[string]string{}, t.TempDir()
	flags := []string{"--verbose"}
	for _, format := range report.Names() {
		flags = append(flags, "--output", format+"="+filepath.Join(written, format))
	}
	var status int
	if outputs["the terminal"], status = run(t, folder, slices.Concat(arguments, flags)...); status > 1 {
		return outputs
	}
	for _, format := range report.Names() {
		outputs[format] = read(t, filepath.Join(written, format))
	}
	return outputs
}

// commandOutputs returns the outputs of formatOutputs, plus those of --diff and --baseline where they apply.
func commandOutputs(t *testing.T, folder string, arguments []string) map[string]string {
	outputs := formatOutputs(t, folder, arguments)
	if strings.Contains(outputs["json"], `"fix":`) {
		outputs["--diff"], _ = run(t, folder, append(slices.Clip(arguments), "--diff")...)
	}
	if strings.Contains(outputs["json"], `"rule":`) {
		baseline := filepath.Join(t.TempDir(), "baseline")
		terminal, _ := run(t, folder, append(slices.Clip(arguments), "--baseline", baseline)...)
		content, err := os.ReadFile(baseline)
		if errors.Is(err, os.ErrNotExist) {
			t.Fatalf("no baseline was recorded:\n%s", terminal)
		}
		outputs["--baseline"] = terminal + string(content)
	}
	return outputs
}
