package chartindex

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
)

// LargestSecret is the size limit of a Kubernetes Secret. Helm stores each release in one Secret, as gzipped
// JSON in base64.
const LargestSecret = 1 << 20

// StoredFiles returns the content, by path, of the files that Helm stores in a release, and their total size in base64.
func (c *Index) StoredFiles() (parts map[string][]any, total int) {
	parts = map[string][]any{"values": {c.Top.Loaded.Defaults}}
	for name, file := range c.Top.Files {
		if name != "values.yaml" && name != "Chart.yaml" {
			parts[file.Path] = []any{[]byte(file.Text)}
			total += base64.StdEncoding.EncodedLen(len(file.Text))
		}
	}
	return parts, total
}

// measureFiles returns an upper bound on the space that the chart's files take in a stored release. It only
// compresses them if they are close to the limit.
func (c *Index) measureFiles() int {
	parts, total := c.StoredFiles()
	if size := base64.StdEncoding.EncodedLen(total); size <= LargestSecret*3/4 {
		return size
	}
	return StoredSize(parts, gzip.BestSpeed)
}

// StoredSize returns the size of some content as gzipped JSON in base64.
func StoredSize[T any](content T, level int) int {
	var size counter
	zipped, _ := gzip.NewWriterLevel(&size, level)
	_ = json.NewEncoder(zipped).Encode(content) // cannot fail: the content is valid JSON, and the writer only counts
	_ = zipped.Close()
	return base64.StdEncoding.EncodedLen(int(size))
}

type counter int

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}
