package renderer

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/trace"
	"helm-validate/internal/base/yamldoc"
)

// A Document is one object of a manifest or of a rendered template. Each item of a List
// is a document of its own.
type Document struct {
	// Template is Helm's name for the file that produced the document, such as shop/templates/a.yaml. It is
	// empty if that is not known.
	Template string
	// Text is the YAML. The items of a List share it.
	Text string

	item   Path // the path of a List's item within Text
	number int  // the index among the documents of its template or file
	Offset int  // where Text starts in the file, or in the template's output
	// file is set if the document was read from a file, and Frame if it has been traced to a template. A
	// document may have neither.
	file    *File
	Frame   *trace.Frame
	release *Release // the release that has its template, or nil

	content
	parsing sync.Once
	tree    *yamldoc.Tree
	list    *list // set for an item of a List
}

// A Span is a range of bytes in a document's text.
type Span = yamldoc.Span

// An Entry holds the spans of a field's key and value.
type Entry = yamldoc.Entry

// Defect returns the offset and the description of the YAML error in a broken document.
func (d *Document) Defect() (offset int, reason string) {
	defect := yamldoc.FindError(d.Text)
	if defect == nil {
		return d.Find(nil).Key.Start, yamldoc.NotAMap
	}
	return defect.Offset, defect.Reason
}

// Find locates a field in the document's text. If the field does not exist, it locates the nearest ancestor that does.
func (d *Document) Find(path Path) Entry {
	// Parsing again here is cheaper than keeping a tree for every valid document.
	d.parsing.Do(func() {
		if d.list != nil {
			d.tree = d.list.tree()
		} else {
			d.tree, _ = yamldoc.Parse(d.Text)
		}
	})
	if d.tree == nil {
		return Entry{}
	}
	entry := d.tree.Find(d.item.Join(path))
	entry.Path = entry.Path[min(len(d.item), len(entry.Path)):]
	return entry
}

// Release returns the release that the document belongs to, or nil.
func (d *Document) Release() *Release { return d.release }

// Rendered reports whether the document comes from a template of a loaded chart.
func (d *Document) Rendered() bool {
	return d.release != nil && d.release.Index.Templates[d.Template] != nil
}

// InCRDsFolder reports whether the document comes from crds/, and not from a template.
func (d *Document) InCRDsFolder() bool { return crdsFolder.MatchString(d.Template) }

var crdsFolder = regexp.MustCompile(`^[^/]+/(charts/[^/]+/)*crds/`)

// String returns the kind and the name.
func (d *Document) String() string {
	head := d.Head()
	return cmp.Or(strings.TrimSpace(head.Kind+" "+head.Name), "this document")
}

// resembles reports whether d has all the fields of other. It ignores the fields' values, which may be random, and
// the comments, layout and annotations that Helm changes.
func (d *Document) resembles(other *Document) bool {
	if d.Broken() || other.Broken() {
		return strings.Count(d.Text, "\n") == strings.Count(other.Text, "\n")
	}
	for path := range fieldpath.Walk(other.Object()) {
		addedByHelm := path.Field() == annotation.Filename || path.Field() == "annotations"
		if _, shared := path.Get(d.Object()); !shared && !addedByHelm {
			return false
		}
	}
	return true
}

// Among returns the document in others that corresponds to d, or nil. others come from another render of d's
// template. Among prefers a document with the same Head, then one of the same kind, and then one at the same
// position.
func (d *Document) Among(others []*Document) *Document {
	if d.number < len(others) && others[d.number].Template == d.Template && others[d.number].Head() == d.Head() {
		return others[d.number]
	}
	var best *Document
	bestScore := 0
	for _, other := range others {
		score := 0
		evidence := []bool{other.number == d.number, other.Head().Kind == d.Head().Kind, other.Head() == d.Head()}
		for weight, agrees := range evidence {
			if agrees && other.Template == d.Template {
				score += 1 << weight
			}
		}
		if score > bestScore {
			best, bestScore = other, score
		}
	}
	return best
}
