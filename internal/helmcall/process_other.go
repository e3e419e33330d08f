//go:build !linux && !darwin

package helmcall

import "os"

const terminalName = "CONOUT$"

func inspect(int) (arguments []string, parent int) { return nil, 0 }

func sharesOurOutput(int) bool { return true }

func stderrOf(int, bool) *os.File { return nil }
