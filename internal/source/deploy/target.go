package deploy

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// A Target is what is applied together: an overlay, a Flux Kustomization, a HelmRelease, or a
// source of an Application. It has objects, or else a release.
type Target struct {
	// Name is for the user, such as "HelmRelease shop/web".
	Name string
	// Parent is the target that applies the object which declares this one. A root has neither.
	Parent   *Target
	Declared placed.Value

	// Objects of a release are only those that declare further targets.
	Objects []placed.Value
	// Unreadable are the documents that are too broken to be objects.
	Unreadable []*renderer.Document
	Release    *Release
	Operation  operation.Operation
	// Helm is the major version that the applier has, or 0 if that does not matter.
	Helm int
	// Incomplete is set if some objects could not be made.
	Incomplete bool

	// Folder is the path that the objects were built from, or "". With Recursive, its
	// subfolders are the target's too.
	Folder    string
	Recursive bool
	// Files are the paths of all that went in.
	Files []string

	Failures []*renderer.Failure
	Notes    []string
	// Private holds the values that were read from Secrets.
	Private []map[string]any
}

// Fail reports something at the place of a value. The rule says whether it is an error.
func (t *Target) Fail(id string, at placed.Value, message, hint string) {
	t.Failures = append(t.Failures, Failure(id, at, message, hint))
	t.Incomplete = t.Incomplete || id != rule.UnsetVariable && id != rule.MissingInput
}

// Failure returns one at the place of a value.
func Failure(id string, at placed.Value, message, hint string) *renderer.Failure {
	return &renderer.Failure{Rule: id, Message: message, Hint: hint, Origin: renderer.Origin{Place: at.Spot().Place()}}
}

// Note says what was left out or taken for granted.
func (t *Target) Note(format string, arguments ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, arguments...))
}

// AddDocuments adds documents to the target's objects or, if they do not parse, to its unreadable documents.
func (t *Target) AddDocuments(documents []*renderer.Document) {
	for _, d := range documents {
		if d.Broken() {
			t.Unreadable = append(t.Unreadable, d)
		} else {
			t.Objects = append(t.Objects, placed.Of(d))
		}
	}
}

// Decrypt applies [Decrypted] to each of the target's objects.
func (t *Target) Decrypt() {
	for i, object := range t.Objects {
		t.Objects[i] = Decrypted(object)
	}
}

// Root returns the target from which this one was reached.
func (t *Target) Root() *Target {
	for t.Parent != nil {
		t = t.Parent
	}
	return t
}

// Child returns the target of one of this one's objects.
func (t *Target) Child(object placed.Value) *Target {
	name := strings.TrimPrefix(t.NamespaceOf(object)+"/"+object.Text("metadata", "name"), "/")
	return &Target{Name: object.Text("kind") + " " + name, Parent: t, Declared: object, Private: slices.Clip(t.Private)}
}

// NamespaceOf gives an object that names no namespace that of the target.
func (t *Target) NamespaceOf(object placed.Value) string {
	if namespace := object.Text("metadata", "namespace"); namespace != "" {
		return namespace
	}
	return t.Operation.Namespace
}

// IsKind reports whether an object is of a kind in an API group, in whichever version.
func IsKind(object placed.Value, group, kind string) bool {
	return object.Text("kind") == kind && strings.HasPrefix(object.Text("apiVersion"), group+"/")
}
