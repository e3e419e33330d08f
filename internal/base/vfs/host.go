// Package vfs provides the file systems through which all user files are read: [Host] for the disk,
// and [Overlay] for files in memory. A checkout may come from an untrusted pull request, so nothing
// here reads or writes through a symbolic link that leads out of a checkout.
package vfs

import (
	"bytes"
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
	if err := admitRead(name); err != nil {
		return nil, err
	}
	return os.Open(name)
}

// Stat implements [fs.StatFS], so that [fs.Stat] does not open a named pipe and block. It follows any link, so
// that a search finds the file and can then report why it cannot be opened.
func (Host) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// Lstat implements [fs.ReadLinkFS].
func (Host) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(name) }

// ReadLink implements [fs.ReadLinkFS].
func (Host) ReadLink(name string) (string, error) { return os.Readlink(name) }

// ReadHostFile is [os.ReadFile], but fails with a [*LinkError] for a link that leaves its checkout.
func ReadHostFile(name string) ([]byte, error) {
	if err := admitRead(name); err != nil {
		return nil, err
	}
	return os.ReadFile(name)
}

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

func admitRead(name string) error {
	if err := CheckLinks(name); err != nil {
		return err
	}
	opened.Store(name, true)
	return nil
}

// WasRead reports whether this process has opened a file for reading, under any name.
func WasRead(file fs.FileInfo) bool {
	for name := range opened.Range {
		if other, err := os.Stat(name.(string)); err == nil && os.SameFile(file, other) {
			return true
		}
	}
	return false
}
