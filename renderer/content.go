package renderer

import (
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
)

// content is the decoded form of a document. An object takes several times the memory of its text, so most
// documents are decoded on demand, and the object can be dropped again.
type content struct {
	mutex      sync.Mutex
	object     map[string]any
	duplicates []yamldoc.Duplicate
	head       Head
	broken     bool
	// isDecoded is set once the text has been decoded. pinned is set if the object must never be dropped.
	isDecoded, pinned bool
	// shared keeps the entry of a CRD in decodedCRDs alive.
	shared *decodedCRD
}

// A Head identifies an object.
type Head struct{ APIVersion, Kind, Namespace, Name string }

// Object returns the decoded object, as the API server would receive it, or nil if the document is broken.
// The caller must not change it.
func (d *Document) Object() map[string]any {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.object == nil && !d.broken {
		d.decode()
	}
	return d.object
}

// Forget drops the decoded object to save memory. The next call of Object decodes it again.
func (d *Document) Forget() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.pinned {
		d.object = nil
	}
}

// Broken reports whether the text is not a YAML map. [Document.Defect] says why.
func (d *Document) Broken() bool { return d.decoded().broken }

// Head returns the object's apiVersion, kind, namespace and name. They are empty for a broken document.
func (d *Document) Head() Head { return d.decoded().head }

// Duplicates returns the keys that the text repeats within a map. The decoded object has only the last value of each.
func (d *Document) Duplicates() []yamldoc.Duplicate { return d.decoded().duplicates }

// decoded returns the content, and decodes it on the first call. After that only the object field changes, so
// the others can be read without the lock.
func (d *Document) decoded() *content {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.isDecoded {
		d.decode()
	}
	return &d.content
}

func (d *Document) decode() {
	value, duplicates, _ := yamldoc.Read(d.Text) // Defect finds the error when it is needed
	d.store(value, duplicates)
}

func (c *content) store(value any, duplicates []yamldoc.Duplicate) {
	c.object, _ = value.(map[string]any)
	if c.isDecoded {
		return
	}
	c.isDecoded = true
	c.broken = c.object == nil
	c.duplicates = duplicates
	c.head = Head{
		APIVersion: fieldpath.As[string](value, "apiVersion"), Kind: fieldpath.As[string](value, "kind"),
		Namespace: fieldpath.As[string](value, "metadata", "namespace"),
		Name:      fieldpath.As[string](value, "metadata", "name"),
	}
}
