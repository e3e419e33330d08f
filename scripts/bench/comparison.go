package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A comparison times our command against the fastest of its peers, the commands that it is compared with. Every
// command must exit with the given status.
type comparison struct {
	input  string
	status int
	ours   string
	peers  []string
}

type result struct {
	ours, peer time.Duration // medians
	memory     int64         // the peak memory of our command, in bytes
	// cpuRatio is our median CPU time divided by that of the first peer.
	cpuRatio float64
}

func (r result) ratio() float64 { return r.ours.Seconds() / r.peer.Seconds() }

// run runs the commands in alternation, so that other load on the machine slows them all alike. The
// first round only warms the caches.
func (c comparison) run() (result, error) {
	commands := append([]string{c.ours}, c.peers...)
	times, cpuTimes := make([][]time.Duration, len(commands)), make([][]time.Duration, len(commands))
	var memory int64
	for range *runs + 1 {
		for i, command := range commands {
			shell := exec.Command("bash", "-o", "pipefail", "-c", command)
			start := time.Now()
			output, _ := shell.CombinedOutput()
			times[i] = append(times[i], time.Since(start))
			cpuTimes[i] = append(cpuTimes[i], shell.ProcessState.UserTime()+shell.ProcessState.SystemTime())
			if status := shell.ProcessState.ExitCode(); status != c.status {
				return result{}, fmt.Errorf("%s: exit status %d, want %d\n%.2000s", command, status, c.status, output)
			} else if i == 0 {
				memory = max(memory, peakMemory(shell))
			}
		}
	}
	medians := make([]time.Duration, len(commands))
	for i := range commands {
		medians[i] = median(times[i][1:])
	}
	cpuRatio := median(cpuTimes[0][1:]).Seconds() / median(cpuTimes[1][1:]).Seconds()
	return result{medians[0], slices.Min(medians[1:]), memory, cpuRatio}, nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func peakMemory(finished *exec.Cmd) int64 {
	peak := finished.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10 // Linux reports kilobytes
}
