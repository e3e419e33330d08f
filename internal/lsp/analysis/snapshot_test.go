package analysis

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Reads must not be outdated before anything has changed, or the server would check the file again forever.
func TestReadsAreOutdatedOnlyByAChange(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.MkdirAll("a/b", 0o755), os.Symlink("a/b", "link"),
		os.WriteFile("a/file", nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	open, _ := filepath.Abs("a/unsaved")
	files := newSnapshot(map[string]string{open: "text"})
	for _, name := range []string{"", ".", "link/../file", "a/file/", "missing", "\xff", "https://host/x"} {
		_, _ = fs.Stat(files, name)
	}
	if entries, err := fs.ReadDir(files, "a"); err != nil || len(entries) != 3 || entries[2].Name() != "unsaved" {
		t.Errorf("the folder lists %v %v", entries, err)
	}
	var reads Reads
	if sent, err := json.Marshal(files.reads()); err != nil || json.Unmarshal(sent, &reads) != nil ||
		reads.Outdated() || !reads.Documents[open] {
		t.Fatalf("before any change: %+v %v", reads, err)
	} else if err := os.WriteFile("a/file", []byte("more"), 0o644); err != nil || !reads.Outdated() {
		t.Errorf("a change goes unseen: %v", err)
	}
}
