//go:build !linux

package vfs

// isLinkFree is a short cut that only Linux has. A false answer proves nothing.
func isLinkFree(string) bool { return false }
