// Package bounded reads inputs that may be of any size.
package bounded

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
)

const (
	// Manifests is far above any release, which has to fit in etcd.
	Manifests = 256 << 20
	// Baseline has room for some hundred thousand findings.
	Baseline = 32 << 20
	// Config is for a file that people write by hand.
	Config = 1 << 20
)

// ReadFile fails if the file is larger than the limit.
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
