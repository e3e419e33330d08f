package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"helm-validate/internal/finding"
)

// benchmarkExplore compares the time of --explore on each chart with that of one helm template.
func benchmarkExplore(_ string, charts []string) error {
	printHeader("Chart", "Branches", "Rendered", "Ours", "helm template", "Ratio", "Our peak memory")
	for _, chart := range charts {
		arguments := shellquote.Join(chart, "--kube-version", kubeVersion)
		exploring := "helm-validate --explore --output json " + arguments
		output, _ := exec.Command("sh", "-c", exploring).Output() // findings make it exit with 1, which is fine here
		var report finding.Report
		if err := json.Unmarshal(output, &report); err != nil || len(report.Coverage) != 1 {
			return fmt.Errorf("%s cannot be explored: %.500s", chart, output)
		}
		explored, rendered, err := comparison{chart, 0, exploring + " --warn-only", "helm template " + arguments}.run()
		if err != nil {
			return err
		}
		c := report.Coverage[0]
		fmt.Printf("| %s | %d | %.1f%% | %.1f s | %d ms | %.0f | %d MB |\n", filepath.Base(chart), c.Branches,
			100*float64(c.Rendered)/float64(max(c.Branches, 1)),
			median(explored.wall).Seconds(), median(rendered.wall).Milliseconds(),
			ratio(explored.wall, rendered.wall), explored.memory/1e6)
	}
	return nil
}
