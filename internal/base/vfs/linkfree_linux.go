package vfs

import "golang.org/x/sys/unix"

// isLinkFree asks the kernel in one call whether a file is reached without any link, which is
// much faster than looking at each folder on the way. A false answer proves nothing.
func isLinkFree(name string) bool {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	descriptor, err := unix.Openat2(unix.AT_FDCWD, name, &how)
	return err == nil && unix.Close(descriptor) == nil
}
