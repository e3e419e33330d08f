package renderer

import (
	"runtime"
	"sync"
	"weak"

	"helm-validate/internal/base/yamldoc"
)

// CRDs are large, and the same one is often read many times: in both revisions of a chart, and in each trial render.
// Documents with the same text therefore share one decoded CRD, for as long as any of them is in use.

type decodedCRD struct {
	object     map[string]any
	duplicates []yamldoc.Duplicate
}

// decodedCRDs maps the text of a CRD to a weak pointer to its decodedCRD.
var decodedCRDs sync.Map

// knownCRD returns the decoded form of a text, or nil if no document that is in use has that CRD.
func knownCRD(text string) *decodedCRD {
	entry, _ := decodedCRDs.Load(text)
	pointer, _ := entry.(weak.Pointer[decodedCRD])
	return pointer.Value()
}

// shareCRD makes a document's object available to [knownCRD], for as long as the result is referenced.
func shareCRD(d *Document) *decodedCRD {
	decoded := &decodedCRD{d.Object(), d.Duplicates()}
	pointer := weak.Make(decoded)
	decodedCRDs.Store(d.Text, pointer)
	runtime.AddCleanup(decoded, func(text string) { decodedCRDs.CompareAndDelete(text, pointer) }, d.Text)
	return decoded
}
