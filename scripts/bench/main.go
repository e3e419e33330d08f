// Command bench times helm-validate and similar tools (its peers) side by side, and prints ratios of wall time.
//
// Usage:
//
//	go run ./scripts/bench [-runs N] [-plugin] [-explore] CHART...
//	go run ./scripts/bench [-runs N] -growth
//	go run ./scripts/bench [-runs N] -releases N
//	go run ./scripts/bench [-runs N] -against PROGRAM [CHART...]
//
// The peers are kubeconform and flux-schema, which are given schemas on local disk. They, helm and
// helm-validate must be on PATH. Each chart's dependencies must already be downloaded.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"helm-validate/internal/finding"
)

const kubeVersion = "1.37.2"

var (
	runs       = flag.Int("runs", 11, "how often each command is timed")
	explore    = flag.Bool("explore", false, "measure the coverage and the time of --explore instead")
	growthOnly = flag.Bool("growth", false, "only measure how time grows with the input; needs no chart or peer")
	releases   = flag.Int("releases", 0, "only measure repositories with `N` and 10*N releases of local charts")
	against    = flag.String("against", "", "only compare the cost of values with that in `PROGRAM`, another build")
	plugin     = flag.Bool("plugin", false, "also time helm validate, which must be installed")
)

func main() {
	flag.Parse()
	folder, err := os.MkdirTemp("", "helm-validate-bench")
	if err == nil {
		err = errors.Join(benchmark(folder, flag.Args()), os.RemoveAll(folder))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func benchmark(folder string, charts []string) error {
	const ours = "helm-validate --kube-version " + kubeVersion
	if *growthOnly {
		return printGrowth(folder, ours)
	} else if *against != "" {
		return printValuesCost(folder, ours, charts)
	} else if len(charts) == 0 && *releases == 0 {
		return errors.New("name at least one chart")
	}
	if *explore {
		return benchmarkExplore(charts)
	}
	if err := writeSchemas(folder, *releases == 0); err != nil {
		return err
	}
	kubeconform := "kubeconform -strict -ignore-missing-schemas -schema-location " +
		shellquote.Join(folder+"/{{.ResourceKind}}{{.KindSuffix}}.json")
	if *releases > 0 {
		return printRepositories(folder, ours, kubeconform)
	}
	fluxSchema := "flux-schema validate --skip-missing-schemas --schema-location " +
		shellquote.Join(folder+"/{{.Group}}/{{.Kind}}_{{.Version}}.json")
	pipeline := func(chart string) string {
		return "helm template --kube-version " + kubeVersion + " " + chart + " | " + kubeconform
	}

	printHeader("Work", "Input", "Ours", "Peer", "Ratio", "Our peak memory")
	var streams []string
	rows := map[string][]comparison{}
	add := func(work, input string, status int, ours string, peers ...string) {
		rows[work] = append(rows[work], comparison{input, status, ours, peers})
	}
	for _, chart := range charts {
		name := filepath.Base(chart)
		stream, broken, err := prepare(chart, filepath.Join(folder, name))
		if err != nil {
			return err
		}
		streams = append(streams, stream)
		chart = shellquote.Join(chart)
		add(valid, name, 0, ours+" "+chart, pipeline(chart))
		add(oneError, name, 1, ours+" "+broken, pipeline(broken))
		add(postRenderer, name, 0, ours+" <"+stream, kubeconform+" <"+stream)
		if *plugin {
			add(throughHelm, name, 0, "helm validate --kube-version "+kubeVersion+" "+chart, pipeline(chart))
		}
	}
	large, documents, err := writeLargeStream(streams, filepath.Join(folder, "large.yaml"))
	if err != nil {
		return err
	}
	add(largeStream, documents, 0, ours+" "+large, kubeconform+" "+large, fluxSchema+" "+large)
	for _, work := range []string{valid, oneError, postRenderer, throughHelm, largeStream} {
		if err := printRows(work, rows[work]); err != nil {
			return err
		}
	}
	return printGrowth(folder, ours)
}

const (
	valid        = "valid chart"
	oneError     = "one error"
	postRenderer = "post-renderer"
	throughHelm  = "`helm validate`"
	largeStream  = "large stream"
)

// printHeader starts a Markdown table.
func printHeader(columns ...string) {
	fmt.Printf("| %s |\n%s|\n", strings.Join(columns, " | "), strings.Repeat("|---", len(columns)))
}

func printRows(work string, comparisons []comparison) error {
	logSum := 0.0
	for _, r := range comparisons {
		result, err := r.run()
		if err != nil {
			return err
		}
		logSum += math.Log(result.ratio())
		fmt.Printf("| %s | %s | %d ms | %d ms | %.2f | %d MB |\n",
			work, r.input, result.ours.Milliseconds(), result.peer.Milliseconds(), result.ratio(), result.memory/1e6)
	}
	if len(comparisons) > 1 {
		fmt.Printf("| %s | **geometric mean** | | | **%.2f** | |\n", work, math.Exp(logSum/float64(len(comparisons))))
	}
	return nil
}

// printGrowth compares the time for each generated chart with that for one a tenth of its size.
func printGrowth(folder, ours string) error {
	fmt.Println()
	printHeader("Ten times the", "Small", "Large", "Ratio", "Ratio of CPU time")
	for i, g := range growths {
		var commands []string
		for _, count := range []int{10 * g.count, g.count} {
			arguments, err := g.write(filepath.Join(folder, fmt.Sprintf("growth-%d-%d", i, count)), count)
			if err != nil {
				return err
			}
			commands = append(commands, ours+" "+arguments)
		}
		result, err := comparison{g.what, g.status, commands[0], commands[1:]}.run()
		if err != nil {
			return err
		}
		fmt.Printf("| %s (%d) | %d ms | %d ms | %.1f | %.1f |\n",
			g.what, g.count, result.peer.Milliseconds(), result.ours.Milliseconds(), result.ratio(), result.cpuRatio)
	}
	return printListCost(folder, ours)
}

// printListCost compares the time for faulty Deployments in a List with that for the same ones as separate documents.
func printListCost(folder, ours string) error {
	const count = 100
	list, documents, err := writeFaultyDeployments(folder, count)
	if err != nil {
		return err
	}
	check := func(file string) string { return ours + " " + shellquote.Join(file) }
	result, err := comparison{"List", 1, check(list), []string{check(documents)}}.run()
	if err != nil {
		return err
	}
	fmt.Println()
	printHeader("Input", "As documents", "As a List", "Ratio", "Ratio of CPU time")
	fmt.Printf("| %d faulty Deployments | %d ms | %d ms | %.1f | %.1f |\n",
		count, result.peer.Milliseconds(), result.ours.Milliseconds(), result.ratio(), result.cpuRatio)
	return nil
}

// printValuesCost compares our CPU time with that of another build: for a generated chart with 100 values that all
// have an effect, and for charts with only their default values.
func printValuesCost(folder, ours string, charts []string) error {
	printHeader("Input", "Ours", "Other build", "Ratio of CPU time")
	withValues, err := effectiveValues.write(filepath.Join(folder, "effective"), effectiveValues.count)
	if err != nil {
		return err
	}
	other := shellquote.Join(*against, "--kube-version", kubeVersion)
	row := func(input, arguments string) error {
		result, err := comparison{input, 0, ours + " " + arguments, []string{other + " " + arguments}}.run()
		if err == nil {
			fmt.Printf("| %s | %d ms | %d ms | %.2f |\n",
				input, result.ours.Milliseconds(), result.peer.Milliseconds(), result.cpuRatio)
		}
		return err
	}
	err = row(effectiveValues.what, withValues)
	for _, chart := range charts {
		err = errors.Join(err, row(filepath.Base(chart)+", no values", shellquote.Join(chart)))
	}
	return err
}

// benchmarkExplore compares the time of --explore on each chart with that of one helm template.
func benchmarkExplore(charts []string) error {
	printHeader("Chart", "Branches", "Rendered", "Ours", "helm template", "Ratio", "Our peak memory")
	for _, chart := range charts {
		arguments := shellquote.Join(chart, "--kube-version", kubeVersion)
		ours := "helm-validate --explore --output json " + arguments
		output, _ := exec.Command("sh", "-c", ours).Output() // findings make it exit with 1, which is fine here
		var report finding.Report
		if err := json.Unmarshal(output, &report); err != nil || len(report.Coverage) != 1 {
			return fmt.Errorf("%s cannot be explored: %.500s", chart, output)
		}
		result, err := comparison{chart, 0, ours + " || [ $? = 1 ]", []string{"helm template " + arguments}}.run()
		if err != nil {
			return err
		}
		c := report.Coverage[0]
		fmt.Printf("| %s | %d | %.1f%% | %.1f s | %d ms | %.0f | %d MB |\n", filepath.Base(chart), c.Branches,
			100*float64(c.Rendered)/float64(max(c.Branches, 1)),
			result.ours.Seconds(), result.peer.Milliseconds(), result.ratio(), result.memory/1e6)
	}
	return nil
}
