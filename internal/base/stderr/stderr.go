// Package stderr keeps the program's own messages apart from the warnings that libraries print.
package stderr

import "os"

// File is the process's standard error. Write to it instead of [os.Stderr], which [Mute] may be
// replacing in another goroutine.
var File = os.Stderr

// Mute discards what libraries write to [os.Stderr] until restore is called. It does not affect [File].
// Calls must not overlap.
func Mute() (restore func()) {
	discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return func() {}
	}
	previous := os.Stderr
	os.Stderr = discard
	return func() {
		os.Stderr = previous
		_ = discard.Close()
	}
}
