// Command scoreboard makes mistakes in public charts, and counts how many of them each validator finds.
//
// Usage:
//
//	go run ./scripts/scoreboard [-charts N] [-seed N] [-values] CHECKOUT...
//
// It draws charts from checkouts of chart repositories, and edits copies of them, one line at a time. Helm and a strict
// dry run on kube-apiserver decide which edits are mistakes. With -values, it breaks one key of a chart's ci values
// at a time instead. It prints a Markdown table, and then each case that helm-validate got wrong.
//
// helm-validate, helm and kubeconform must be on PATH. The Helm and the server that judge the edits are those of the
// tests, which package lab installs on first use. No chart is downloaded.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"

	"helm-validate/internal/base/parallel"
	"helm-validate/scripts/internal/kubeconform"
)

var (
	chartCount  = flag.Int("charts", 20, "how many charts to draw")
	seed        = flag.Uint64("seed", 1, "the seed that chooses the charts and the edits")
	breakValues = flag.Bool("values", false, "break keys of the values files in each chart's ci folder instead")
)

func main() {
	flag.Parse()
	folder, err := os.MkdirTemp("", "helm-validate-scoreboard")
	if err == nil {
		err = errors.Join(score(folder, flag.Args()), os.RemoveAll(folder))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func score(folder string, checkouts []string) error {
	sources, err := findCharts(checkouts)
	if err != nil {
		return err
	}
	trial, rows, tools := (*chart).tryBrokenValues, valuesRows, []tool{ours}
	if *breakValues {
		sources = slices.DeleteFunc(sources, func(s source) bool { return len(valuesFiles(os.DirFS(s.folder))) == 0 })
	} else {
		command, err := kubeconform.Command(folder)
		if err != nil {
			return err
		}
		trial = func(c *chart) error { return c.tryMistakes(command) }
		rows, tools = mistakeRows, []tool{ours, helmLint, piped}
	}
	if len(sources) == 0 {
		return errors.New("name at least one checkout that has charts, with ci values files for -values")
	}

	judge, err := startJudge()
	if err != nil {
		return err
	}
	defer judge.cluster.Stop()
	charts := draw(sources, judge, folder)
	results, err := parallel.Try(charts, func(c *chart) ([]mark, error) {
		log.Println("editing", c.name)
		err := trial(c)
		return c.marks, err
	})
	if err != nil {
		return err
	}
	marks := slices.Concat(results...)
	fmt.Printf("%d charts, seed %d\n\n%s\n%s", len(charts), *seed, table(rows, tools, marks), misses(marks))
	return nil
}
