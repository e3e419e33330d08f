package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"
)

// benchmarkRepository clones a git repository and edits one line. It compares a check of the whole clone with the same
// check by another build, and with a check that uses --since. The arguments are the repository, a file in it, a text in
// that file, and the text's replacement.
func benchmarkRepository(folder string, arguments []string) error {
	repository, file, old, replacement := arguments[0], arguments[1], arguments[2], arguments[3]
	if err := run("git", "clone", "--quiet", repository, folder); err != nil {
		return err
	}
	file = filepath.Join(folder, file)
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	} else if !bytes.Contains(content, []byte(old)) {
		return fmt.Errorf("%s does not contain %q", arguments[1], old)
	}
	edited := bytes.Replace(content, []byte(old), []byte(replacement), 1)
	if err := os.WriteFile(file, edited, 0o644); err != nil {
		return err
	}
	// The builds may differ in what they find, so errors must not end the benchmark.
	check := func(program string, flags ...string) string {
		command := append([]string{program, ".", "--warn-only"}, flags...)
		return "cd " + shellquote.Join(folder) + " && exec " + shellquote.Join(command...)
	}
	name, whole := filepath.Base(repository), check("helm-validate")
	return errors.Join(
		printTable("Whole repository", "Other build", comparison{name, 0, whole, check(*against)}),
		printTable("One line changed", "Whole run", comparison{name, 0, check("helm-validate", "--since=HEAD"), whole}),
	)
}
