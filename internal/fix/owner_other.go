//go:build !unix

package fix

import "io/fs"

func restoreOwner(string, fs.FileInfo) {}
