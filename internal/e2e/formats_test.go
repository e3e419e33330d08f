package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/joshdk/go-junit"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v5"
)

var reportSchema = sync.OnceValue(func() *jsonschema.Schema {
	return jsonschema.MustCompile("docs/report.schema.json")
})

func checkAgainstSchema(t *testing.T, report string) {
	t.Helper()
	var document any
	must(t, json.NewDecoder(strings.NewReader(report)).Decode(&document))
	must(t, reportSchema().Validate(document))
}

// hostile is a resource name with characters that have a special meaning in several report formats.
const hostile = "<a>&]]> # SKIP %0A\n::error::x\x1b[31m\nok 9"

// TestFormats writes all formats in one run, from a folder inside a repository, and reads
// each with a third-party parser.
func TestFormats(t *testing.T) {
	top := t.TempDir()
	key, _ := json.Marshal(hostile)
	must(t, errors.Join(os.Mkdir(filepath.Join(top, ".git"), 0o755),
		os.CopyFS(filepath.Join(top, "a, b"), os.DirFS("testdata/example")),
		os.WriteFile(filepath.Join(top, "a, b", "odd.yaml"), fmt.Appendf(nil,
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}\n---\n"+
				"{apiVersion: a.example/v1, kind: A, metadata: {name: a}}\n"+
				"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: fine}}\n", key), 0o644)))
	folder := filepath.Join(top, "a, b")
	text, status := run(t, folder, "shop", "odd.yaml", "-f", "prod.yaml",
		"-o", "json=json,short=short,sarif=sarif,junit=junit", "-o", "tap=tap,github=github,gitlab=gitlab")
	if status != 1 {
		t.Fatalf("exit status %d\n%s", status, text)
	}
	report := func(format string) string { return read(t, filepath.Join(folder, format)) }
	for _, output := range []string{text, report("short"), report("tap"), report("github"), report("junit")} {
		if strings.Contains(output, "\x1b") || regexp.MustCompile(`(?m)^(::error::x|ok 9)`).MatchString(output) {
			t.Errorf("the user's text is not escaped in:\n%s", output)
		}
	}
	const template = "a, b/shop/templates/deployment.yaml"

	t.Run("json", func(t *testing.T) { checkAgainstSchema(t, report("json")) })
	t.Run("short", func(t *testing.T) {
		equal(t, len(regexp.MustCompile(`(?m)^[^:]+:\d+:\d+: (error|warning): `).FindAllString(report("short"), -1)), 3)
		equal(t, strings.Count(report("short"), "\n"), 3)
	})
	t.Run("sarif", func(t *testing.T) {
		log, err := sarif.FromString(report("sarif"))
		must(t, err)
		// The library validates its own encoding of the log, which includes these optional fields even when they are
		// empty.
		first := log.Runs[0]
		first.Language, first.Tool.Driver.Language, first.NewlineSequences = "en", "en", []string{"\n"}
		must(t, log.Validate())
		result := first.Results[2]
		equal(t, *result.Locations[0].PhysicalLocation.ArtifactLocation.URI, "a,%20b/shop/templates/deployment.yaml")
		equal(t, *result.RelatedLocations[0].PhysicalLocation.Region.StartLine, 3)
		equal(t, *result.Fixes[0].ArtifactChanges[0].Replacements[0].InsertedContent.Text,
			"{{ toYaml .Values.nodeSelector | indent 8 }}")
	})
	t.Run("junit", func(t *testing.T) {
		suites, err := junit.Ingest([]byte(report("junit")))
		must(t, err)
		equal(t, suites[0].Totals, junit.Totals{Tests: 4, Passed: 1, Skipped: 1, Failed: 2})
		equal(t, strings.HasPrefix(suites[0].Tests[1].Name, "ConfigMap <a>&]]> # SKIP"), true)
	})
	t.Run("tap", func(t *testing.T) {
		if _, err := exec.LookPath("prove"); err != nil {
			t.Skip("needs Perl's prove")
		}
		verdict, _ := exec.Command("prove", "--exec", "cat", filepath.Join(folder, "tap")).CombinedOutput()
		if !regexp.MustCompile(`(?s)Failed 2/4 subtests.*less 1 skipped`).Match(verdict) ||
			strings.Contains(string(verdict), "Parse errors") {
			t.Errorf("%s", verdict)
		}
	})
	t.Run("github", func(t *testing.T) {
		annotation := regexp.MustCompile(`(?m)^::(error|warning) title=[a-z-]+,file=([^,:]+),line=(\d+),col=\d+::(.*)$`)
		commands := annotation.FindAllStringSubmatch(report("github"), -1)
		equal(t, len(commands), 3)
		file, _ := url.PathUnescape(commands[2][2])
		message, _ := url.PathUnescape(commands[0][4])
		equal(t, file+":"+commands[2][3], template+":21")
		equal(t, strings.Contains(message, "# SKIP %0A\n::error::x"), true)
	})
	t.Run("gitlab", func(t *testing.T) {
		var issues []struct {
			Fingerprint, Severity string
			Location              struct {
				Path  string
				Lines struct{ Begin int }
			}
		}
		must(t, json.Unmarshal([]byte(report("gitlab")), &issues))
		equal(t, fmt.Sprint(issues[2].Location, " ", issues[2].Severity), "{"+template+" {21}} critical")
		equal(t, issues[0].Fingerprint != issues[1].Fingerprint, true)
	})
}

func TestAFindingAboutAFlagHasAPlace(t *testing.T) {
	output, _ := run(t, "testdata/example", "shop", "--set", "nothingReadsThis=1", "-o", "sarif")
	log, err := sarif.FromString(output)
	must(t, err)
	at := log.Runs[0].Results[0].Locations[0].PhysicalLocation
	equal(t, fmt.Sprint(*at.ArtifactLocation.URI, ":", *at.Region.StartLine), "testdata/example/shop/Chart.yaml:1")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}
