// Command bench times helm-validate and its peers side by side, and prints ratios of wall time.
//
// Usage:
//
//	go run ./scripts/bench [-runs N] [-plugin] [-explore] CHART...
//	go run ./scripts/bench [-runs N] -growth
//	go run ./scripts/bench [-runs N] -releases N
//
// It takes helm, helm-validate, kubeconform and flux-schema from PATH. The peers get
// schemas on local disk. Each chart must have its dependencies in place.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"
)

const kubeVersion = "1.37.2"

var (
	runs       = flag.Int("runs", 11, "how often each command is timed")
	explore    = flag.Bool("explore", false, "measure the coverage and the time of --explore instead")
	growthOnly = flag.Bool("growth", false, "only measure how time grows with the input, which needs no chart and no peer")
	releases   = flag.Int("releases", 0, "only measure repositories with so many releases of local charts, and with ten times as many")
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
	} else if len(charts) == 0 && *releases == 0 {
		return errors.New("name at least one chart")
	}
	if *explore {
		return benchmarkExplore(charts)
	}
	if err := writeSchemas(folder, *releases == 0); err != nil {
		return err
	}
	kubeconform := "kubeconform -strict -ignore-missing-schemas -schema-location " + shellquote.Join(folder+"/{{.ResourceKind}}{{.KindSuffix}}.json")
	if *releases > 0 {
		return printRepositories(folder, ours, kubeconform)
	}
	fluxSchema := "flux-schema validate --skip-missing-schemas --schema-location " + shellquote.Join(folder+"/{{.Group}}/{{.Kind}}_{{.Version}}.json")
	pipeline := func(chart string) string {
		return "helm template --kube-version " + kubeVersion + " " + chart + " | " + kubeconform
	}

	fmt.Println("| Work | Input | Ours | Peer | Ratio | Our peak memory |\n|---|---|---|---|---|---|")
	var streams []string
	rows := map[string][]race{}
	for _, chart := range charts {
		name := filepath.Base(chart)
		stream, broken, err := prepare(chart, filepath.Join(folder, name))
		if err != nil {
			return err
		}
		streams, chart = append(streams, stream), shellquote.Join(chart)
		rows[valid] = append(rows[valid], race{name, 0, ours + " " + chart, []string{pipeline(chart)}})
		rows[oneError] = append(rows[oneError], race{name, 1, ours + " " + broken, []string{pipeline(broken)}})
		rows[postRenderer] = append(rows[postRenderer], race{name, 0, ours + " <" + stream, []string{kubeconform + " <" + stream}})
		if *plugin {
			command := "helm validate --kube-version " + kubeVersion + " " + chart
			rows[throughHelm] = append(rows[throughHelm], race{name, 0, command, []string{pipeline(chart)}})
		}
	}
	large, documents, err := writeLargeStream(streams, filepath.Join(folder, "large.yaml"))
	if err != nil {
		return err
	}
	rows[largeStream] = []race{{documents, 0, ours + " " + large, []string{kubeconform + " " + large, fluxSchema + " " + large}}}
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

func printRows(work string, races []race) error {
	logSum := 0.0
	for _, r := range races {
		result, err := r.run()
		if err != nil {
			return err
		}
		logSum += math.Log(result.ratio())
		fmt.Printf("| %s | %s | %d ms | %d ms | %.2f | %d MB |\n",
			work, r.input, result.ours.Milliseconds(), result.peer.Milliseconds(), result.ratio(), result.memory/1e6)
	}
	if len(races) > 1 {
		fmt.Printf("| %s | **geometric mean** | | | **%.2f** | |\n", work, math.Exp(logSum/float64(len(races))))
	}
	return nil
}

// printGrowth races each input against one a tenth of its size.
func printGrowth(folder, ours string) error {
	fmt.Println("\n| Ten times the | Small | Large | Ratio | Ratio of CPU time |\n|---|---|---|---|---|")
	for i, g := range growths {
		var commands []string
		for _, count := range []int{10 * g.count, g.count} {
			arguments, err := g.write(filepath.Join(folder, fmt.Sprintf("growth-%d-%d", i, count)), count)
			if err != nil {
				return err
			}
			commands = append(commands, ours+" "+arguments)
		}
		result, err := race{g.what, g.status, commands[0], commands[1:]}.run()
		if err != nil {
			return err
		}
		fmt.Printf("| %s (%d) | %d ms | %d ms | %.1f | %.1f |\n",
			g.what, g.count, result.peer.Milliseconds(), result.ours.Milliseconds(), result.ratio(), result.cpuRatio)
	}
	return nil
}
