package inspect

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// CheckSize returns a warning if a release is empty, or too large for Helm to store.
func CheckSize(r *renderer.Release, output renderer.Output) []*renderer.Failure {
	if len(output.Documents)+len(output.Failures) == 0 {
		return aboutChart(r, rule.EmptyInput, "the chart renders no resources, so nothing was checked", "")
	}
	// A stored release holds the top chart's files and the output of all templates.
	rendered := 0
	for _, d := range output.Documents {
		if d.Rendered() {
			rendered += len(d.Text)
		}
	}
	// Try three estimates, from the cheapest to the most exact. Most releases pass the first.
	if r.Index.FilesSize()+base64.StdEncoding.EncodedLen(rendered) <= chartindex.LargestSecret {
		return nil
	}
	parts, _ := r.Index.StoredFiles()
	for i, d := range output.Documents {
		// The items of a List share one text.
		shared := i > 0 && output.Documents[i-1].Template == d.Template && output.Documents[i-1].Offset == d.Offset
		if d.Rendered() && !shared {
			parts[d.Source().Path] = append(parts[d.Source().Path], d.Text)
		}
	}
	if chartindex.StoredSize(parts, gzip.BestSpeed) <= chartindex.LargestSecret {
		return nil
	}
	size := chartindex.StoredSize(parts, gzip.DefaultCompression)
	if size <= chartindex.LargestSecret {
		return nil
	}
	message := fmt.Sprintf("the release takes about %d KiB, and Helm's Secret holds 1024; the largest files are %s",
		size>>10, largestFiles(parts))
	hint := "add the files that no template reads to .helmignore, or move CRDs to a subchart"
	return aboutChart(r, rule.LargeRelease, message, hint)
}

// largestFiles lists the three files that take the most space in a stored release, with their sizes.
func largestFiles(parts map[string][]any) string {
	sizes := map[string]int{}
	for name, part := range parts {
		sizes[name] = chartindex.StoredSize(part, gzip.BestSpeed)
	}
	names := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(sizes[b]-sizes[a], strings.Compare(a, b))
	})
	names = names[:min(len(names), 3)]
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d KiB)", name, sizes[name]>>10)
	}
	return strings.Join(names, ", ")
}

func aboutChart(r *renderer.Release, rule, message, hint string) []*renderer.Failure {
	origin := renderer.Origin{Place: r.Index.MetadataPlace(nil)}
	return []*renderer.Failure{{Rule: rule, Message: message, Hint: hint, Origin: origin}}
}
