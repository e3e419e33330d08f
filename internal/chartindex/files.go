package chartindex

import (
	"bytes"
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
func (x *Index) File(name string) *textfile.File {
	for c := range x.Top.All {
		if inner, inside := strings.CutPrefix(name, c.Path+"/"); inside && c.Files[inner] != nil {
			return c.Files[inner]
		}
	}
	return nil
}

// OriginOf returns the place of the first action of a call stack, with the rest as its callers.
func (x *Index) OriginOf(stack []gotemplate.Site) textfile.Origin {
	places := make([]textfile.Place, len(stack))
	for i, site := range stack {
		start, end := site.Bounds()
		places[i] = x.Templates[site.Template.Name].File.Range(start, end)
	}
	return textfile.Origin{Place: places[0], Callers: places[1:]}
}

// MayHaveCRDs reports whether any file mentions a CRD. If not, there is no need to render the chart to look for CRDs.
func (x *Index) MayHaveCRDs() bool {
	for c := range x.Top.All {
		for name, file := range c.Files {
			if !strings.HasSuffix(name, ".md") && strings.Contains(file.Text, "CustomResourceDefinition") {
				return true
			}
		}
	}
	return false
}

// ReadsAPIs reports whether a template may read .Capabilities.APIVersions. If none does, the chart can be rendered
// without first parsing its CRDs, which can be large.
func (x *Index) ReadsAPIs() bool {
	for _, t := range x.Templates {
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
func (x *Index) MetadataPlace(entry fieldpath.Path) textfile.Place {
	file := x.Top.Files["Chart.yaml"]
	if entry.Within(fieldpath.New("dependencies")) {
		file = cmp.Or(x.Top.Files["requirements.yaml"], file)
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
func (x *Index) StoredFiles() (parts map[string][]any, total int) {
	parts = map[string][]any{"values": {x.Top.Loaded.Defaults}}
	for name, file := range x.Top.Files {
		if name != "values.yaml" && name != "Chart.yaml" {
			parts[file.Path] = []any{[]byte(file.Text)}
			total += base64.StdEncoding.EncodedLen(len(file.Text))
		}
	}
	return parts, total
}

// measureFiles returns an upper bound on the space that the chart's files take in a stored release. It only
// compresses them if they are close to the limit.
func (x *Index) measureFiles() int {
	parts, total := x.StoredFiles()
	if size := base64.StdEncoding.EncodedLen(total); size <= LargestSecret*3/4 {
		return size
	}
	return StoredSize(parts, gzip.BestSpeed)
}

// StoredSize returns the size of some content as gzipped JSON in base64.
func StoredSize[T any](content T, level int) int {
	var compressed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&compressed, level)
	_ = json.NewEncoder(zipped).Encode(content) // cannot fail: the content is valid JSON, and is written to memory
	_ = zipped.Close()
	return base64.StdEncoding.EncodedLen(compressed.Len())
}
