package vfs

import "golang.org/x/sys/unix"

// isLinkFree reports whether a path is known to have no symbolic link. False means that it may have one. It makes one
// system call, which is much faster than checking each folder on the way.
func isLinkFree(name string) bool {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	descriptor, err := unix.Openat2(unix.AT_FDCWD, name, &how)
	return err == nil && unix.Close(descriptor) == nil
}
