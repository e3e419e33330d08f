package inspect

import "helm-validate/internal/base/fieldpath"

// An Action is one execution of a template action.
type Action struct {
	Output string
	// Inputs are the keys of the values that can reach the output.
	Inputs []fieldpath.Path
	// Uses are the parts of the output that ended up in a document.
	Uses []Use
}

// A Use says that the bytes Start to End of an action's output stand at Offset in a document.
type Use struct{ Start, End, Offset int }
