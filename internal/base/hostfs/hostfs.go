// Package hostfs is the machine's own files as an [fs.FS].
package hostfs

import (
	"io/fs"
	"os"
)

// FS takes names as users type them: unlike [os.DirFS], also absolute ones and those
// that start with "..".
type FS struct{}

// Open implements [fs.FS].
func (FS) Open(name string) (fs.File, error) { return os.Open(name) }

// Stat implements [fs.StatFS], and so does not wait for the writer of a named pipe.
func (FS) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// Lstat implements [fs.ReadLinkFS].
func (FS) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(name) }

// ReadLink implements [fs.ReadLinkFS].
func (FS) ReadLink(name string) (string, error) { return os.Readlink(name) }
