package renderer

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// largestSecret is what Kubernetes allows. Helm stores each release in one Secret, as
// gzipped JSON in base64.
const largestSecret = 1 << 20

// CheckSize warns of a release that has nothing in it, or too much for Helm to store.
func (r *Release) CheckSize(output Output) []*Failure {
	if len(output.Documents)+len(output.Failures) == 0 {
		empty := r.chart.failure(nil, "the chart renders no resources, so nothing was checked", "")
		empty.Rule = EmptyInput
		return []*Failure{empty}
	}
	// A release holds the top chart's files, and what all the templates rendered.
	rendered := 0
	for _, d := range output.Documents {
		if d.Rendered() {
			rendered += len(d.Text)
		}
	}
	// Each test costs more than the last, and most releases pass the first.
	if r.chart.filesSize()+base64.StdEncoding.EncodedLen(rendered) <= largestSecret {
		return nil
	}
	parts, _ := r.chart.storedFiles()
	for _, d := range output.Documents {
		if d.Rendered() && (len(d.item) == 0 || d.item[len(d.item)-1].Index == 0) {
			parts[d.Source().Path] = append(parts[d.Source().Path], d.Text)
		}
	}
	if storedSize(parts, gzip.BestSpeed) <= largestSecret {
		return nil
	}
	size := storedSize(parts, gzip.DefaultCompression)
	if size <= largestSecret {
		return nil
	}
	sizes := map[string]int{}
	for name, part := range parts {
		sizes[name] = storedSize(part, gzip.BestSpeed)
	}
	names := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], strings.Compare(a, b)) })
	names = names[:min(len(names), 3)]
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d KiB)", name, sizes[name]>>10)
	}
	message := fmt.Sprintf("the release takes about %d KiB, and Helm's Secret holds 1024; the largest files are %s",
		size>>10, strings.Join(names, ", "))
	large := r.chart.failure(nil, message, "list what templates do not need in .helmignore, or move CRDs to a subchart")
	large.Rule = LargeRelease
	return []*Failure{large}
}

// storedFiles returns them by path, and their size in base64.
func (c *Chart) storedFiles() (parts map[string][]any, total int) {
	parts = map[string][]any{"values": {c.top.loaded.Defaults}}
	for name, file := range c.top.files {
		if name != "values.yaml" && name != "Chart.yaml" {
			parts[file.Path], total = []any{[]byte(file.Text)}, total+base64.StdEncoding.EncodedLen(len(file.Text))
		}
	}
	return parts, total
}

// measureFiles returns at least what the files take in a release. It needs no output, so it
// is done beside the render, and it only compresses where that may matter.
func (c *Chart) measureFiles() int {
	parts, total := c.storedFiles()
	if size := base64.StdEncoding.EncodedLen(total); size <= largestSecret*3/4 {
		return size
	}
	return storedSize(parts, gzip.BestSpeed)
}

func storedSize[T any](content T, level int) int {
	var size counter
	zipped, _ := gzip.NewWriterLevel(&size, level)
	_ = json.NewEncoder(zipped).Encode(content) // neither can fail: it is all JSON, and goes nowhere
	_ = zipped.Close()
	return base64.StdEncoding.EncodedLen(int(size))
}

type counter int

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}
