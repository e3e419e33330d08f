package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"helm-validate/internal/engine/finding"
)

// benchmarkExplore explores each chart once.
func benchmarkExplore(charts []string) error {
	var shares []float64
	var times []time.Duration
	fmt.Println("| Chart | Branches | Rendered | Time |\n|---|---|---|---|")
	for _, chart := range charts {
		start := time.Now()
		output, _ := exec.Command("helm-validate", chart, "--explore", "--kube-version", kubeVersion, "--output", "json").Output()
		elapsed := time.Since(start)
		var report finding.Report
		if err := json.Unmarshal(output, &report); err != nil || len(report.Coverage) != 1 {
			return fmt.Errorf("%s cannot be explored: %.500s", chart, output)
		}
		if c := report.Coverage[0]; c.Branches > 0 {
			shares, times = append(shares, 100*float64(c.Rendered)/float64(c.Branches)), append(times, elapsed)
			fmt.Printf("| %s | %d | %.0f%% | %.1f s |\n", filepath.Base(chart), c.Branches, shares[len(shares)-1], elapsed.Seconds())
		}
	}
	if len(shares) > 0 {
		slices.Sort(shares)
		slices.Sort(times)
		fmt.Printf("| **median of %d** | | **%.0f%%** | **%.1f s** |\n", len(shares), shares[len(shares)/2], times[len(times)/2].Seconds())
	}
	return nil
}
