//go:build !linux

package vfs

// isLinkFree always returns false, which means "unknown". Only Linux has a fast way to tell.
func isLinkFree(string) bool { return false }
