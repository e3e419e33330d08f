//go:build unix

package fix

import (
	"io/fs"
	"os"
	"syscall"
)

// restoreOwner keeps a run as root, as in a container, from taking over the user's files.
func restoreOwner(path string, old fs.FileInfo) {
	if stat, known := old.Sys().(*syscall.Stat_t); known {
		_ = os.Chown(path, int(stat.Uid), int(stat.Gid)) // other users may not
	}
}
