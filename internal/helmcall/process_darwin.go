package helmcall

import (
	"encoding/binary"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const terminalName = "/dev/tty"

func inspect(pid int) (arguments []string, parent int) {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return nil, 0
	}
	// The block holds the number of arguments, the program's path, padding, and the arguments.
	block, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(block) < 4 {
		return nil, 0
	}
	_, rest, _ := strings.Cut(string(block[4:]), "\x00")
	arguments = strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return arguments[:min(len(arguments), int(binary.NativeEndian.Uint32(block)))], int(process.Eproc.Ppid)
}

// sharesOurOutput always reports true, because macOS gives no way to tell. Assuming that Helm reads our output is the
// safe answer.
func sharesOurOutput(int) bool { return true }

func stderrOf(int, bool) *os.File { return nil }
