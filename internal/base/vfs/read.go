package vfs

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
)

// Size limits for [ReadFile] and [Read].
const (
	// MaxManifests is far larger than any release, which has to fit in etcd.
	MaxManifests = 256 << 20
	// MaxBaseline has room for a few hundred thousand findings.
	MaxBaseline = 32 << 20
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
