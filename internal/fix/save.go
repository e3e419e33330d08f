package fix

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/natefinch/atomic"

	"helm-validate/internal/base/vfs"
)

// Save writes all the edited files, or none of them.
//
// It first writes the new and the old content of each file to temporary files. An error or a signal during that
// step changes nothing. It then renames the new files into place, and ignores signals while it does. If a rename
// fails, it restores the old files.
func (d *Draft) Save() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return d.save(ctx, atomic.ReplaceFile)
}

// A stagedFile has the paths of the temporary files for one edited file.
type stagedFile struct {
	*file
	edited, backup string
}

func (d *Draft) save(ctx context.Context, replace func(source, target string) error) error {
	var staged []*stagedFile
	defer func() {
		for _, s := range staged {
			_ = os.Remove(s.edited) // it is gone if it was renamed
			_ = os.Remove(s.backup)
		}
	}()
	for _, f := range d.changed() {
		s := &stagedFile{file: f}
		staged = append(staged, s)
		if err := s.stage(); err != nil {
			return fmt.Errorf("nothing was written: cannot write %s: %w", f.name(), err)
		}
		if ctx.Err() != nil {
			return errors.New("nothing was written: interrupted")
		}
	}
	for _, s := range staged {
		now, err := vfs.ReadFile(d.base(), s.path, vfs.MaxManifests)
		if err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
		if !bytes.Equal(now, s.original) {
			return fmt.Errorf("nothing was written: %s changed while it was being checked", s.name())
		}
	}
	for i, s := range staged {
		if err := replace(s.edited, s.path); err != nil {
			return rollBack(staged[:i], replace, fmt.Errorf("cannot write %s: %w", s.name(), err))
		}
	}
	return nil
}

// rollBack restores the files that were replaced before the given failure, and returns the error to report.
func rollBack(replaced []*stagedFile, replace func(source, target string) error, failure error) error {
	var stuck []error
	for _, s := range replaced {
		if err := replace(s.backup, s.path); err != nil {
			stuck = append(stuck, fmt.Errorf("%s could not be restored: %w", s.name(), err))
		}
	}
	if len(stuck) > 0 {
		return errors.Join(failure, errors.Join(stuck...))
	}
	return fmt.Errorf("nothing was written: %w", failure)
}

func (s *stagedFile) stage() error {
	info, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if s.edited, err = writeBeside(s.path, s.current, info); err != nil {
		return err
	}
	s.backup, err = writeBeside(s.path, s.original, info)
	return err
}

// writeBeside creates a temporary file next to path, with the mode and owner of like. If the file was created, it
// returns the name even with an error, so that the caller can remove it. The name starts with a dot, so that Helm
// does not load it as a template if the process is killed.
func writeBeside(path string, content []byte, like fs.FileInfo) (name string, err error) {
	temporary, err := os.CreateTemp(filepath.Dir(path), ".helm-validate-*")
	if err != nil {
		return "", err
	}
	_, err = temporary.Write(content)
	restoreOwner(temporary.Name(), like)
	return temporary.Name(), errors.Join(err, temporary.Chmod(like.Mode()), temporary.Sync(), temporary.Close())
}

// name returns the real path relative to the working folder, because git does not patch through a link.
func (f *file) name() string {
	if relative, err := filepath.Rel(vfs.RealPath("."), f.path); err == nil {
		return filepath.ToSlash(relative)
	}
	return f.path
}
