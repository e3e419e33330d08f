package lsp_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"helm-validate/internal/lab"
)

// TestNeovim configures Neovim as the docs say, and testdata/session.lua acts as the user.
func TestNeovim(t *testing.T) {
	nvim := filepath.Join(lab.Neovim.Require(t), "nvim")
	page, err := os.ReadFile("../../docs/editors.md")
	if err != nil {
		t.Fatal(err)
	}
	home, folder := t.TempDir(), project(t, shop)
	write(t, filepath.Join(home, "init.lua"), string(regexp.MustCompile("(?s)```lua\n(.*?)```").FindSubmatch(page)[1]))
	session, errSession := filepath.Abs("testdata/session.lua")
	program, errProgram := os.Executable()
	if errSession != nil || errProgram != nil {
		t.Fatal(errSession, errProgram)
	} else if err := os.Symlink(program, filepath.Join(home, "helm-validate")); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	command := exec.CommandContext(ctx, nvim, "--headless", "-n", "-i", "NONE", "-u", filepath.Join(home, "init.lua"),
		"-l", session)
	command.Dir, command.Env = folder, []string{asProgram + "=1", "HOME=" + home,
		"PATH=" + home + string(os.PathListSeparator) + os.Getenv("PATH")}
	if output, err := command.CombinedOutput(); err != nil ||
		!regexp.MustCompile(`all steps passed\s*$`).Match(output) {
		t.Fatalf("%v\n%s", err, output)
	}
}
