package fix

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"helm-validate/internal/base/vfs"
)

var savedNames = []string{"a.yaml", "b.yaml", "c.yaml"}

// editedDraft returns a draft that changes three files from "old" to "new".
func editedDraft(t *testing.T) *Draft {
	t.Chdir(t.TempDir())
	d := &Draft{}
	for _, name := range savedNames {
		must(t, os.WriteFile(name, []byte("old"), 0o644))
		_, err := fs.ReadFile(d, name)
		must(t, err)
		d.files[vfs.RealPath(name)].current = []byte("new")
	}
	return d
}

func wantOnlyFilesWith(t *testing.T, want string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	must(t, err)
	if len(entries) != len(savedNames) {
		t.Errorf("the folder has %v", entries)
	}
	for _, name := range savedNames {
		if got, _ := os.ReadFile(name); string(got) != want {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}

func TestFailedRenameRestoresEarlierFiles(t *testing.T) {
	err := editedDraft(t).save(t.Context(), func(source, target string) error {
		if strings.HasSuffix(target, "c.yaml") {
			return errors.New("the file is busy")
		}
		return os.Rename(source, target)
	})
	if err == nil || !strings.Contains(err.Error(), "nothing was written: cannot write c.yaml: the file is busy") {
		t.Errorf("got %v", err)
	}
	wantOnlyFilesWith(t, "old")
}

func TestInterruptBeforeTheRenamesWritesNothing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if err := editedDraft(t).save(ctx, os.Rename); err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Errorf("got %v", err)
	}
	wantOnlyFilesWith(t, "old")
}

func TestInterruptAmongTheRenamesWritesAll(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	must(t, editedDraft(t).save(ctx, func(source, target string) error {
		interrupt()
		return os.Rename(source, target)
	}))
	wantOnlyFilesWith(t, "new")
}
