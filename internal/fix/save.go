package fix

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"helm-validate/internal/base/bounded"
)

// Save replaces each edited file in one step. If any of them is no longer what was
// checked, it writes none.
func (d *Draft) Save() error {
	files := d.changed()
	for _, f := range files {
		if now, err := bounded.ReadFile(d.base(), f.path, bounded.Manifests); err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		} else if !bytes.Equal(now, f.original) {
			return fmt.Errorf("nothing was written: %s changed while it was being checked", f.name())
		}
	}
	for i, f := range files {
		if err := f.save(); err != nil {
			return fmt.Errorf("cannot write %s (%d of %d files were written before it): %w", f.name(), i, len(files), err)
		}
	}
	return nil
}

func (f *file) save() error {
	info, err := os.Stat(f.path)
	if err == nil {
		err = atomic.WriteFile(f.path, bytes.NewReader(f.current)) // which keeps the mode
	}
	if err == nil {
		restoreOwner(f.path, info)
	}
	return err
}

// name is the real path from the working folder, since git does not patch through a link.
func (f *file) name() string {
	if relative, err := filepath.Rel(workingFolder(), f.path); err == nil {
		return filepath.ToSlash(relative)
	}
	return f.path
}
