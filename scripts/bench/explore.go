package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"helm-validate/internal/engine/finding"
)

// benchmarkExplore races the exploration of each chart against one helm template.
func benchmarkExplore(charts []string) error {
	fmt.Println("| Chart | Branches | Rendered | Ours | helm template | Ratio | Our peak memory |\n|---|---|---|---|---|---|---|")
	for _, chart := range charts {
		arguments := shellquote.Join(chart, "--kube-version", kubeVersion)
		ours := "helm-validate --explore --output json " + arguments
		output, _ := exec.Command("sh", "-c", ours).Output() // its findings are no failure here
		var report finding.Report
		if err := json.Unmarshal(output, &report); err != nil || len(report.Coverage) != 1 {
			return fmt.Errorf("%s cannot be explored: %.500s", chart, output)
		}
		result, err := race{chart, 0, ours + " || [ $? = 1 ]", []string{"helm template " + arguments}}.run()
		if err != nil {
			return err
		}
		c := report.Coverage[0]
		fmt.Printf("| %s | %d | %.1f%% | %.1f s | %d ms | %.0f | %d MB |\n", filepath.Base(chart), c.Branches,
			100*float64(c.Rendered)/float64(max(c.Branches, 1)), result.ours.Seconds(), result.peer.Milliseconds(), result.ratio(), result.memory/1e6)
	}
	return nil
}
