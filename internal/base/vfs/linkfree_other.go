//go:build !linux

package vfs

// isLinkFree always returns false, which means that the path may have a link. Only Linux has a fast way to tell.
func isLinkFree(string) bool { return false }
