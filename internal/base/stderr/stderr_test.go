package stderr

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func TestMuteKeepsOurMessages(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	defer func(original *os.File) { File, os.Stderr = original, original }(os.Stderr)
	File, os.Stderr = log, log

	restore := Mute()
	_, _ = os.Stderr.WriteString("library ")
	_, _ = File.WriteString("ours ")
	restore()
	_, _ = os.Stderr.WriteString("later")

	if written, _ := os.ReadFile(log.Name()); string(written) != "ours later" {
		t.Errorf("stderr has %q", written)
	}
}

// Code that reads os.Stderr races with Mute, and may lose its message.
func TestNoOtherPackageUsesOSStderr(t *testing.T) {
	internal := os.DirFS("../..")
	err := fs.WalkDir(internal, ".", func(name string, _ fs.DirEntry, err error) error {
		isProgram := path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go")
		if err != nil || !isProgram || path.Dir(name) == "base/stderr" {
			return err
		}
		code, err := fs.ReadFile(internal, name)
		if bytes.Contains(code, []byte("os.Stderr")) {
			t.Errorf("%s uses os.Stderr instead of stderr.File", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
