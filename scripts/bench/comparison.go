package main

import (
	"errors"
	"fmt"
	"math"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A comparison times our shell command against another one. Both must exit with the given status.
type comparison struct {
	input       string
	status      int
	ours, other string
}

// A timing holds the measurements of the runs of one command.
type timing struct {
	wall, cpu []time.Duration
	// memory is the highest peak of resident memory, in bytes.
	memory int64
}

// run runs the two commands in alternation, so that other load on the machine slows both alike.
func (c comparison) run() (ours, other timing, err error) {
	for i := 0; i < *runs && err == nil; i++ {
		err = errors.Join(ours.measure(c.ours, c.status), other.measure(c.other, c.status))
	}
	return ours, other, err
}

// measure runs a shell command once, and adds the run to the timing.
func (t *timing) measure(command string, wantStatus int) error {
	shell := exec.Command("bash", "-o", "pipefail", "-c", command)
	start := time.Now()
	output, _ := shell.CombinedOutput()
	t.wall = append(t.wall, time.Since(start))
	if status := shell.ProcessState.ExitCode(); status != wantStatus {
		return fmt.Errorf("%s: exit status %d, want %d\n%.2000s", command, status, wantStatus, output)
	}
	t.cpu = append(t.cpu, shell.ProcessState.UserTime()+shell.ProcessState.SystemTime())
	t.memory = max(t.memory, peakMemory(shell))
	return nil
}

func peakMemory(finished *exec.Cmd) int64 {
	peak := finished.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10 // Linux reports kilobytes
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// ratio divides the median of our times by the median of the other command's.
func ratio(ours, other []time.Duration) float64 {
	return median(ours).Seconds() / median(other).Seconds()
}

// printTable runs comparisons, and prints a row for each. title and otherTitle are the headings for the input and for
// the other command.
func printTable(title, otherTitle string, rows ...comparison) error {
	if len(rows) == 0 {
		return nil
	}
	printHeader(title, "Ours", otherTitle, "Ratio", "Our CPU time", "Ratio of CPU time", "Our peak memory")
	var logSum float64
	for _, row := range rows {
		ours, other, err := row.run()
		if err != nil {
			return err
		}
		logSum += math.Log(ratio(ours.wall, other.wall))
		fmt.Printf("| %s | %d ms | %d ms | %.2f | %d ms | %.2f | %d MB |\n", row.input,
			median(ours.wall).Milliseconds(), median(other.wall).Milliseconds(), ratio(ours.wall, other.wall),
			median(ours.cpu).Milliseconds(), ratio(ours.cpu, other.cpu), ours.memory/1e6)
	}
	if len(rows) > 1 {
		fmt.Printf("| Geometric mean | | | %.2f | | | |\n", math.Exp(logSum/float64(len(rows))))
	}
	return nil
}

// printHeader starts a Markdown table.
func printHeader(columns ...string) {
	fmt.Printf("\n| %s |\n%s|\n", strings.Join(columns, " | "), strings.Repeat("|---", len(columns)))
}
