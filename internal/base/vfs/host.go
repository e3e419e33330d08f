// Package vfs provides the file systems through which all user files are read: [Host] for the disk,
// and [Overlay] for files in memory. A checkout may come from an untrusted pull request, so nothing
// here reads or writes through a symbolic link that leads out of a checkout.
package vfs

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/natefinch/atomic"
)

// Host is the file system of this machine. Unlike [os.DirFS], it accepts absolute names and names
// that start with "..".
type Host struct{}

// Open implements [fs.FS]. It fails with a [*LinkError] for a link that leaves its checkout.
func (Host) Open(name string) (fs.File, error) {
	if err := CheckLinks(name); err != nil {
		return nil, err
	}
	opened.Store(name, true)
	return os.Open(name)
}

// Stat implements [fs.StatFS], so that [fs.Stat] does not open a named pipe and block. Stat follows even a link that
// leaves its checkout, so that a search for files finds the link, and Open can then report why it is refused.
func (Host) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// Lstat implements [fs.ReadLinkFS].
func (Host) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(name) }

// ReadLink implements [fs.ReadLinkFS].
func (Host) ReadLink(name string) (string, error) { return os.Readlink(name) }

// WriteFile is [os.WriteFile], but fails with a [*LinkError] for a link that leaves its checkout.
func WriteFile(name string, content []byte) error {
	if err := CheckLinks(name); err != nil {
		return err
	}
	return os.WriteFile(name, content, 0o644)
}

// ReplaceFile is like [WriteFile], but replaces an existing file atomically. If the name is a link, the link is
// kept and its target is replaced.
func ReplaceFile(name string, content []byte) error {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return WriteFile(name, content)
	}
	if err := CheckLinks(name); err != nil {
		return err
	}
	return atomic.WriteFile(RealPath(name), bytes.NewReader(content))
}

// opened is the set of names that this process has opened for reading.
var opened sync.Map

// WasRead reports whether this process has opened a file for reading, under any name.
func WasRead(file fs.FileInfo) bool {
	for name := range opened.Range {
		if other, err := os.Stat(name.(string)); err == nil && os.SameFile(file, other) {
			return true
		}
	}
	return false
}

// Size limits for [ReadFile] and [Read].
const (
	// MaxManifests is far larger than any release, which has to fit in etcd.
	MaxManifests = 256 << 20
	// MaxBaseline has room for a few hundred thousand findings.
	MaxBaseline = 32 << 20
	// MaxValues is far larger than the values that fit in the record of a release.
	MaxValues = 32 << 20
	// MaxConfig is for files that people write by hand.
	MaxConfig = 1 << 20
)

// ReadFile returns the content of a file. It fails if the file is larger than the limit.
func ReadFile(files fs.FS, name string, limit int64) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file, name, limit)
}

// Read is [ReadFile] for a file that is open.
func Read(file fs.File, name string, limit int64) ([]byte, error) {
	var content bytes.Buffer
	if info, err := file.Stat(); err == nil {
		content.Grow(int(min(info.Size(), limit)) + bytes.MinRead)
	}
	size, err := content.ReadFrom(io.LimitReader(file, limit+1))
	if size > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	}
	return content.Bytes(), err
}
