// Command bench times helm-validate side by side with another command, and prints the ratios as Markdown tables.
//
// helm-validate, helm and kubeconform must be on PATH. Each chart's dependencies must already be downloaded.
// Run it without arguments for a list of the benchmarks.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const (
	kubeVersion = "1.37.2"
	ours        = "helm-validate --kube-version " + kubeVersion
)

var (
	runs    = flag.Int("runs", 11, "how often each command is timed")
	against = flag.String("against", "helm-validate", "the other build, a `PROGRAM`")
	plugin  = flag.Bool("plugin", false, "also time helm validate, which must be installed")
)

// A benchmark is one subcommand.
type benchmark struct {
	name, arguments, summary string
	// run gets an empty temporary folder, and the subcommand's arguments.
	run func(folder string, arguments []string) error
}

var benchmarks = []benchmark{
	{"charts", "CHART...", "against helm template piped to kubeconform", benchmarkCharts},
	{"crds", "CHART...", "the same, for charts that are mostly CRDs", benchmarkCRDs},
	{"upgrade", "CHART...", "helm upgrade with the post-renderer, against one without", benchmarkUpgrade},
	{"plan", "OLD NEW...", "an upgrade's check with --plan, against one without", benchmarkPlan},
	{"explore", "CHART...", "--explore, against one helm template", benchmarkExplore},
	{"releases", "", "generated GitOps repositories, against a loop of helm template", benchmarkReleases},
	{"growth", "", "generated charts, against charts of a tenth of the size", benchmarkGrowth},
	{"repository", "FOLDER FILE OLD NEW", "against another build; --since after an edit", benchmarkRepository},
	{"values", "CHART...", "charts with and without values, against another build", benchmarkValues},
	{"start", "", "start-up, against another build", benchmarkStart},
}

func main() {
	flag.Usage = printUsage
	flag.Parse()
	i := slices.IndexFunc(benchmarks, func(b benchmark) bool {
		return b.name == flag.Arg(0) && flag.NArg() > len(strings.Fields(b.arguments))
	})
	if i < 0 {
		printUsage()
		os.Exit(2)
	}
	folder, err := os.MkdirTemp("", "helm-validate-bench")
	if err == nil {
		err = errors.Join(benchmarks[i].run(folder, flag.Args()[1:]), os.RemoveAll(folder))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func printUsage() {
	fmt.Fprint(os.Stderr, "Usage: go run ./scripts/bench [FLAGS] BENCHMARK [ARGUMENTS]\n\n")
	for _, b := range benchmarks {
		fmt.Fprintf(os.Stderr, "  %-31s %s\n", b.name+" "+b.arguments, b.summary)
	}
	fmt.Fprintln(os.Stderr)
	flag.PrintDefaults()
}

// run runs a program. Its error includes what the program printed.
func run(program string, arguments ...string) error {
	if output, err := exec.Command(program, arguments...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, strings.Join(arguments, " "), err, output)
	}
	return nil
}
