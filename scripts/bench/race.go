package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A race is our command against the fastest of some others. All must end with the status.
type race struct {
	input  string
	status int
	ours   string
	peers  []string
}

type result struct {
	ours, peer time.Duration // medians
	memory     int64
	// cpuRatio is that of the medians of CPU time, ours to the first peer's.
	cpuRatio float64
}

func (r result) ratio() float64 { return r.ours.Seconds() / r.peer.Seconds() }

// run takes turns, so that a busy moment slows all alike. The first round warms the caches.
func (r race) run() (result, error) {
	commands := append([]string{r.ours}, r.peers...)
	times, cpuTimes := make([][]time.Duration, len(commands)), make([][]time.Duration, len(commands))
	var memory int64
	for range *runs + 1 {
		for i, command := range commands {
			shell := exec.Command("bash", "-o", "pipefail", "-c", command)
			start := time.Now()
			output, _ := shell.CombinedOutput()
			times[i] = append(times[i], time.Since(start))
			cpuTimes[i] = append(cpuTimes[i], shell.ProcessState.UserTime()+shell.ProcessState.SystemTime())
			if status := shell.ProcessState.ExitCode(); status != r.status {
				return result{}, fmt.Errorf("%s: exit status %d, want %d\n%.2000s", command, status, r.status, output)
			} else if i == 0 {
				memory = max(memory, peakMemory(shell))
			}
		}
	}
	medians := make([]time.Duration, len(commands))
	for i := range commands {
		medians[i] = median(times[i][1:])
	}
	return result{medians[0], slices.Min(medians[1:]), memory, median(cpuTimes[0][1:]).Seconds() / median(cpuTimes[1][1:]).Seconds()}, nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func peakMemory(finished *exec.Cmd) int64 {
	peak := finished.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
