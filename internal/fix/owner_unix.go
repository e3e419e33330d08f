//go:build unix

package fix

import (
	"io/fs"
	"os"
	"syscall"
)

// restoreOwner gives path the owner of old, so that running as root does not take over the user's files.
func restoreOwner(path string, old fs.FileInfo) {
	if stat, known := old.Sys().(*syscall.Stat_t); known {
		_ = os.Chown(path, int(stat.Uid), int(stat.Gid)) // only root is allowed to
	}
}
