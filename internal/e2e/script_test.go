// Package e2e tests the built program in the way that its users run it.
package e2e

import (
	"encoding/binary"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite expected output in testdata and docs")

const buildTag = "kustomize_disable_go_plugin_support"

// program is the path of the built helm-validate.
var program string

// TestMain builds the program, and runs the tests from the top of the checkout.
func TestMain(m *testing.M) {
	flag.Parse()
	folder, err := os.MkdirTemp("", "helm-validate-e2e")
	if err = errors.Join(err, os.Chdir("../.."), os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	program = filepath.Join(folder, "helm-validate")
	build := exec.Command("go", "build", "-tags", buildTag, "-ldflags", "-s -w", "-o", program,
		"-race="+strconv.FormatBool(detectsRaces()), "-cover="+strconv.FormatBool(os.Getenv("GOCOVERDIR") != ""), ".")
	if output, err := build.CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, output)
	}
	m.Run()
}

// environment returns the given environment variables, plus those that a program built with -race or -cover needs.
func environment(variables ...string) []string {
	for _, name := range []string{"GORACE", "GOCOVERDIR"} {
		if value := os.Getenv(name); value != "" {
			variables = append(variables, name+"="+value)
		}
	}
	return variables
}

// detectsRaces reports whether the tests run with -race. The program is then built with it too.
func detectsRaces() bool {
	build, _ := debug.ReadBuildInfo()
	return slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams("testdata/script", func(*testscript.Env) error { return nil }))
}

func scriptParams(folder string, setup func(*testscript.Env) error) testscript.Params {
	return testscript.Params{
		Dir: folder, UpdateScripts: *update, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "await": await, "resave": resave, "serve": serve,
			"webhook": webhook, "expand": expand, "includes": includes,
		},
		Condition: func(name string) (bool, error) { return name == "race" && detectsRaces(), nil },
		Setup: func(env *testscript.Env) error {
			env.Vars = environment(env.Vars...)
			addToPath(env, filepath.Dir(program))
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			if err := os.CopyFS(filepath.Join(env.WorkDir, "example"), os.DirFS("testdata/example")); err != nil {
				return err
			}
			return setup(env)
		},
	}
}

func addToPath(env *testscript.Env, folder string) {
	env.Setenv("PATH", folder+string(os.PathListSeparator)+env.Getenv("PATH"))
}

// status runs a program and checks its exit status. A script calls it as: status CODE PROGRAM [ARGUMENT...]
func status(ts *testscript.TestScript, _ bool, arguments []string) {
	got := 0
	if err := ts.Exec(arguments[1], arguments[2:]...); err != nil {
		exit, ran := errors.AsType[*exec.ExitError](err)
		if !ran {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != arguments[0] {
		ts.Fatalf("exit status %d, want %s", got, arguments[0])
	}
}

// await runs a program again and again, until it succeeds or, after "!", until it fails. A script calls it as:
// [!] await PROGRAM [ARGUMENT...]
func await(ts *testscript.TestScript, negated bool, arguments []string) {
	if !eventually(func() bool { return (ts.Exec(arguments[0], arguments[1:]...) != nil) == negated }) {
		ts.Fatalf("gave up waiting")
	}
}

// eventually reports whether a condition becomes true within two minutes.
func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

// resave rewrites files with other line endings or another encoding. A script calls it as: resave
// crlf|bom|utf16|unended FILE...
func resave(ts *testscript.TestScript, _ bool, arguments []string) {
	for _, file := range arguments[1:] {
		text := ts.ReadFile(file)
		switch arguments[0] {
		case "crlf":
			text = strings.ReplaceAll(text, "\n", "\r\n")
		case "bom":
			text = "\ufeff" + text
		case "unended":
			text = strings.TrimRight(text, "\r\n")
		case "utf16":
			var encoded []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
				encoded = binary.LittleEndian.AppendUint16(encoded, unit)
			}
			text = string(encoded)
		}
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o644))
	}
}
