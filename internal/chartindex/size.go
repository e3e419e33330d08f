package chartindex

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
)

// LargestSecret is what Kubernetes allows. Helm stores each release in one Secret, as
// gzipped JSON in base64.
const LargestSecret = 1 << 20

// StoredFiles returns them by path, and their size in base64.
func (c *Index) StoredFiles() (parts map[string][]any, total int) {
	parts = map[string][]any{"values": {c.Top.Loaded.Defaults}}
	for name, file := range c.Top.Files {
		if name != "values.yaml" && name != "Chart.yaml" {
			parts[file.Path], total = []any{[]byte(file.Text)}, total+base64.StdEncoding.EncodedLen(len(file.Text))
		}
	}
	return parts, total
}

// measureFiles returns at least what the files take in a release. It needs no output, so it
// is done beside the render, and it only compresses where that may matter.
func (c *Index) measureFiles() int {
	parts, total := c.StoredFiles()
	if size := base64.StdEncoding.EncodedLen(total); size <= LargestSecret*3/4 {
		return size
	}
	return StoredSize(parts, gzip.BestSpeed)
}

func StoredSize[T any](content T, level int) int {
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
