package chartindex

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
)

// File returns the file with a name such as shop/templates/a.yaml, or nil.
func (c *Index) File(name string) *textfile.File {
	for u := range c.Top.All {
		if inner, inside := strings.CutPrefix(name, u.Path+"/"); inside && u.Files[inner] != nil {
			return u.Files[inner]
		}
	}
	return nil
}

// OriginOf returns the place of the first action of a call stack, with the rest as its callers.
func (c *Index) OriginOf(stack []gotemplate.Site) textfile.Origin {
	places := make([]textfile.Place, len(stack))
	for i, site := range stack {
		start, end := site.Bounds()
		places[i] = c.Templates[site.Template.Name].File.Range(start, end)
	}
	return textfile.Origin{Place: places[0], Callers: places[1:]}
}

// MayHaveCRDs reports whether any file mentions a CRD. If not, there is no need to render the chart to look for CRDs.
func (c *Index) MayHaveCRDs() bool {
	for u := range c.Top.All {
		for name, file := range u.Files {
			if !strings.HasSuffix(name, ".md") && strings.Contains(file.Text, "CustomResourceDefinition") {
				return true
			}
		}
	}
	return false
}

// ReadsAPIs reports whether a template may read .Capabilities.APIVersions. If none does, the chart can be rendered
// without first parsing its CRDs, which can be large.
func (c *Index) ReadsAPIs() bool {
	for _, t := range c.Templates {
		if strings.Contains(t.Text, "APIVersions") {
			return true
		}
	}
	return false
}

// MayGoToTpl reports whether a template may plausibly pass a file to tpl. The name is relative to the file's chart.
func MayGoToTpl(name string) bool {
	return name != "values.yaml" && name != SchemaFile &&
		!strings.HasSuffix(name, ".md") && !strings.HasPrefix(name, "templates/")
}

// Dotted parses a path such as a.b.c.
func Dotted(keys string) fieldpath.Path {
	return fieldpath.New(strings.FieldsFunc(keys, func(r rune) bool { return r == '.' })...)
}

// MetadataPlace returns the place of an entry of the top chart's Chart.yaml or requirements.yaml.
func (c *Index) MetadataPlace(entry fieldpath.Path) textfile.Place {
	file := c.Top.Files["Chart.yaml"]
	if entry.Within(fieldpath.New("dependencies")) {
		file = cmp.Or(c.Top.Files["requirements.yaml"], file)
	}
	tree, err := yamldoc.Parse(file.Text)
	if err != nil {
		return file.Line(1)
	}
	key := tree.Find(entry).Key
	return file.Range(key.Start, key.End)
}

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
