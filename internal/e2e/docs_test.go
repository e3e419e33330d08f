package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"helm-validate/internal/base/rule"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/txtar"
)

// example matches a console block in a doc page, and the optional block before it that holds the input: either YAML
// files, or a diff for testdata/example.
var example = regexp.MustCompile(
	"(?s)(?:```(yaml|diff)\n([^`]*)```\n\n)?```console\n\\$ helm validate ([^\n]*)\n(.*?)```")

// TestDocs runs the examples in the README and in the manual, and compares their output with the page. With -update
// it writes the output into the page.
func TestDocs(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	must(t, err)
	for _, page := range append(pages, "README.md") {
		actual := example.ReplaceAllStringFunc(read(t, page), func(block string) string {
			parts := example.FindStringSubmatch(block)
			language, input, command, shown := parts[1], parts[2], parts[3], parts[4]
			arguments, err := shellquote.Split(command)
			must(t, err)
			folder := "."
			switch language {
			case "yaml":
				folder = exampleFolder(t, input)
			case "diff":
				folder = editedRepository(t, input)
			}
			output, _ := run(t, folder, arguments...)
			if output != shown && !*update {
				t.Errorf("%s: %s prints\n%s\nnot\n%s", page, command, output, shown)
			}
			return strings.TrimSuffix(block, shown+"```") + output + "```"
		})
		if *update {
			must(t, os.WriteFile(page, []byte(actual), 0o644))
		}
	}
}

// editedRepository commits testdata/example to the branch main of a new git repository, and then applies a diff.
func editedRepository(t *testing.T, diff string) string {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS("testdata/example")))
	script := exec.Command("sh", "-c", "git init -q -b main && git add . && "+
		"git -c user.name=test -c user.email=test@example.com commit -qm first && git apply")
	script.Dir, script.Env, script.Stdin = folder, environment("HOME="+t.TempDir()), strings.NewReader(diff)
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return folder
}

// TestLinks checks that each link between the pages names a page and a heading that exist.
func TestLinks(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	must(t, err)
	link, punctuation := regexp.MustCompile(`\]\(([\w/.-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w\s#-]`)
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(match[1], filepath.Base(page)))
			anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(read(t, target)), ""), " ", "-")
			if anchor := match[2]; anchor != "" && !strings.Contains(anchors, "#-"+anchor+"\n") {
				t.Errorf("%s links to #%s, which %s does not have", page, anchor, target)
			}
		}
	}
}

// exampleFolder writes an example's files to a new folder. A line such as "# chart/values.yaml"
// starts a file, and any text before the first such line is app.yaml.
func exampleFolder(t *testing.T, files string) string {
	named := regexp.MustCompile(`(?m)^# (\S+\.\w+)$`).ReplaceAllString(files, "-- $1 --")
	archive := txtar.Parse([]byte(named))
	archive.Files = append(archive.Files, txtar.File{Name: "app.yaml", Data: archive.Comment})
	if !strings.Contains(files, "Chart.yaml") {
		archive.Files = append(archive.Files, txtar.File{
			Name: "chart/Chart.yaml", Data: []byte("{apiVersion: v2, name: chart, version: 1.0.0}"),
		})
	}
	folder := t.TempDir()
	must(t, txtar.Write(archive, folder))
	return folder
}

// TestEveryRuleIsShown compares docs/rules.md with the declarations of the rules. With
// -update it writes each rule's severity and summary under its heading.
func TestEveryRuleIsShown(t *testing.T) {
	page := read(t, "docs/rules.md")
	for _, r := range rule.All() {
		heading := "\n### " + r.ID + "\n\n"
		before, after, found := strings.Cut(page, heading)
		if !found || !strings.Contains(after, "["+r.ID+"]\n") {
			t.Errorf("docs/rules.md has no example of %s", r.ID)
			continue
		}
		written, rest, _ := strings.Cut(after, "\n")
		summary := map[rule.Severity]string{rule.Error: "Error. ", rule.Warning: "Warning. "}[r.Severity] + r.Summary
		if page = before + heading + summary + "\n" + rest; written != summary && !*update {
			t.Errorf("docs/rules.md says of %s\n%s\nnot\n%s", r.ID, written, summary)
		}
	}
	equal(t, strings.Count(page, "\n### "), len(rule.All()))
	if *update {
		must(t, os.WriteFile("docs/rules.md", []byte(page), 0o644))
	}
}

func TestBothPluginsHaveOneVersion(t *testing.T) {
	version := regexp.MustCompile(`(?m)^version: .*`)
	equal(t, version.FindString(read(t, "postrenderer/plugin.yaml")), version.FindString(read(t, "plugin.yaml")))
}

// TestLibrary builds and runs the example program of docs/library.md in a separate module.
func TestLibrary(t *testing.T) {
	checkout, err := os.Getwd()
	must(t, err)
	_, requirements, _ := strings.Cut(read(t, "go.mod"), "\n")
	folder := t.TempDir()
	must(t, os.CopyFS(folder, fstest.MapFS{
		"go.mod": {
			Data: []byte("module other\n" + requirements + "\nrequire helm-validate v0.0.0\nreplace helm-validate => " +
				strconv.Quote(checkout)),
		},
		"go.sum": {Data: []byte(read(t, "go.sum"))},
		"main.go": {
			Data: []byte(regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(read(t, "docs/library.md"))[1]),
		},
	}))
	command := exec.Command("go", "run", "-tags", buildTag, ".",
		filepath.Join(checkout, "testdata/example/shop"), filepath.Join(checkout, "testdata/example/prod.yaml"))
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(output), `deployment.yaml:21: unknown field "env"`) {
		t.Errorf("%v\n%s", err, output)
	}
}
