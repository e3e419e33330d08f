package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"sigs.k8s.io/yaml"
)

// A source is a chart in a checkout.
type source struct {
	folder string
	// siblings maps the name of each chart in the same checkout to its folder.
	siblings map[string]string
}

// findCharts lists the charts of the checkouts, without their subcharts.
func findCharts(checkouts []string) ([]source, error) {
	var sources []source
	for _, checkout := range checkouts {
		siblings := map[string]string{}
		err := filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return err
			}
			if _, err := os.Stat(filepath.Join(path, "Chart.yaml")); err == nil {
				siblings[entry.Name()] = path
				sources = append(sources, source{path, siblings})
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// draw copies random charts into a folder. It skips those that Helm or the server refuses before any edit.
func draw(sources []source, judge *judge, folder string) []*chart {
	var charts []*chart
	for _, i := range rand.New(rand.NewPCG(*seed, 0)).Perm(len(sources)) {
		if len(charts) >= *chartCount {
			break
		}
		// Each chart has its own random numbers, so that the order in which the charts are scored does not matter.
		c := &chart{name: sources[i].folder, judge: judge, random: rand.New(rand.NewPCG(*seed, uint64(i)))}
		target := filepath.Join(folder, strconv.Itoa(i), filepath.Base(c.name))
		err := sources[i].copyTo(target, nil)
		if err == nil {
			err = c.open(target)
		}
		if err != nil {
			log.Printf("skipped %s: %s", c.name, shorten(err.Error()))
			continue
		}
		charts = append(charts, c)
	}
	return charts
}

// copyTo copies the chart, and takes the dependencies that it lacks from its siblings, whatever their versions are.
// parents lists the dependencies that are being copied, to stop at a cycle.
func (s source) copyTo(target string, parents []string) error {
	if err := os.CopyFS(target, os.DirFS(s.folder)); err != nil {
		return err
	}
	var metadata struct{ Dependencies []struct{ Name string } }
	for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
		content, err := os.ReadFile(filepath.Join(target, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err := errors.Join(err, yaml.Unmarshal(content, &metadata)); err != nil {
			return err
		}
	}
	for _, dependency := range metadata.Dependencies {
		name := dependency.Name
		subchart := filepath.Join(target, "charts", name)
		archives, _ := filepath.Glob(subchart + "-*.tgz")
		if _, err := os.Stat(subchart); err == nil || len(archives) > 0 {
			continue
		}
		if s.siblings[name] == "" || slices.Contains(parents, name) {
			return fmt.Errorf("cannot take the dependency %s from the checkout", name)
		}
		if err := (source{s.siblings[name], s.siblings}).copyTo(subchart, append(parents, name)); err != nil {
			return err
		}
	}
	return nil
}
