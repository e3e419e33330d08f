package helmcall

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const terminalName = "/dev/tty"

func procFile(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

// procNumber returns the number on a line such as "PPid: 12" in one of a process's /proc files, or 0.
func procNumber(pid int, file, name string, base int) int64 {
	content, _ := os.ReadFile(procFile(pid, file))
	found := regexp.MustCompile(`(?m)^` + name + `:\s*(\d+)`).FindSubmatch(content)
	if found == nil {
		return 0
	}
	number, _ := strconv.ParseInt(string(found[1]), base, 64)
	return number
}

func inspect(pid int) (arguments []string, parent int) {
	line, err := os.ReadFile(procFile(pid, "cmdline"))
	if err != nil {
		return nil, 0
	}
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00"), int(procNumber(pid, "status", "PPid", 10))
}

func sharesOurOutput(pid int) bool {
	theirs, errTheirs := os.Stat(procFile(pid, "fd/1"))
	ours, errOurs := os.Stdout.Stat()
	return errTheirs != nil || errOurs != nil || os.SameFile(theirs, ours)
}

// roomForHelm is a number of bytes that exceeds the length of the error that Helm 4 prints when a post-renderer fails.
const roomForHelm = 400

func stderrOf(pid int, failing bool) *os.File {
	// A copy of Helm's own descriptor also works for sockets, and shares Helm's position in a file.
	if process, err := unix.PidfdOpen(pid, 0); err == nil {
		defer unix.Close(process)
		if descriptor, err := unix.PidfdGetfd(process, unix.Stderr, 0); err == nil {
			return os.NewFile(uintptr(descriptor), "helm's stderr")
		}
	}
	return reopenStderr(pid, failing)
}

// reopenStderr opens Helm's stderr through /proc. Most users are not allowed to copy another process's descriptor.
func reopenStderr(pid int, failing bool) *os.File {
	file, err := os.OpenFile(procFile(pid, "fd/2"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil
	}
	// With 2>file, Helm writes its error at its own position and overwrites what we append. Write padding for Helm to
	// overwrite.
	appends := procNumber(pid, "fdinfo/2", "flags", 8)&unix.O_APPEND != 0
	if info, err := file.Stat(); err == nil && failing && info.Mode().IsRegular() && !appends {
		fmt.Fprintln(file, strings.Repeat(" ", roomForHelm))
	}
	return file
}
