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
	parts, total := map[string][]any{"values": {r.chart.top.loaded.Defaults}}, 0
	for name, file := range r.chart.top.files {
		if name != "values.yaml" && name != "Chart.yaml" {
			parts[file.Path], total = []any{[]byte(file.Text)}, total+base64.StdEncoding.EncodedLen(len(file.Text))
		}
	}
	for _, d := range output.Documents {
		if d.Rendered() && (len(d.item) == 0 || d.item[len(d.item)-1].Index == 0) {
			parts[d.Source().Path], total = append(parts[d.Source().Path], d.Text), total+len(d.Text)
		}
	}
	// Each test costs more than the last, and most releases pass the first.
	if base64.StdEncoding.EncodedLen(total) <= largestSecret || storedSize(parts, gzip.BestSpeed) <= largestSecret {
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
