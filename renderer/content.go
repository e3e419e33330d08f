package renderer

import (
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
)

// content is what the text of a document means. An object takes several times the memory
// of its text, so most are decoded on demand and can be let go.
type content struct {
	mutex      sync.Mutex
	object     map[string]any
	duplicates []yamldoc.Duplicate
	head       Head
	broken     bool
	// known is set once the text has been decoded, and kept if the object is to stay.
	known, kept bool
}

// A Head is what an object says of itself.
type Head struct{ APIVersion, Kind, Namespace, Name string }

// Object returns what the API server gets, or nil if the document is broken. The caller
// must not change it.
func (d *Document) Object() map[string]any {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.object == nil && !d.broken {
		d.decode()
	}
	return d.object
}

// Forget lets go of the object, which is decoded again if it is asked for.
func (d *Document) Forget() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.kept {
		d.object = nil
	}
}

// Broken reports whether the text is not a YAML map. [Document.Defect] says why.
func (d *Document) Broken() bool { return d.decoded().broken }

// Head is empty for a broken document.
func (d *Document) Head() Head { return d.decoded().head }

// Duplicates returns the keys that the text repeats, and that the object has only once.
func (d *Document) Duplicates() []yamldoc.Duplicate { return d.decoded().duplicates }

// decoded returns the content, of which all but the object is settled from then on.
func (d *Document) decoded() *content {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.known {
		d.decode()
	}
	return &d.content
}

func (d *Document) decode() {
	value, duplicates, _ := yamldoc.Read(d.Text) // finding out what is wrong can wait for Defect
	d.store(value, duplicates)
}

func (c *content) store(value any, duplicates []yamldoc.Duplicate) {
	c.object, _ = value.(map[string]any)
	if c.known {
		return
	}
	c.known, c.broken, c.duplicates = true, c.object == nil, duplicates
	c.head = Head{
		APIVersion: fieldpath.As[string](value, "apiVersion"), Kind: fieldpath.As[string](value, "kind"),
		Namespace: fieldpath.As[string](value, "metadata", "namespace"), Name: fieldpath.As[string](value, "metadata", "name"),
	}
}
