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

// A Target is a set of objects that are applied together: an overlay, a Flux Kustomization, a HelmRelease, or one
// source of an Application. It has either objects or a release.
type Target struct {
	// Name identifies the target in reports, such as "HelmRelease shop/web".
	Name string
	// Declared is the object that declares this target, and Parent is the target that applies that object. A root is a
	// target that nothing declares. It has no parent, and its Declared points at the first line of its file.
	Parent   *Target
	Declared placed.Value

	// Objects are the objects to apply. For a release, Objects is filled only if the chart may declare further targets.
	Objects []placed.Value
	// Unreadable are the documents that do not parse.
	Unreadable []*renderer.Document
	Release    *Release
	// Environment is the environment of a helmfile's root, unless that is the default one.
	Environment string
	// Parts holds a target for each chart whose objects are applied together with this target's, such as an entry of
	// kustomize's helmCharts.
	Parts []*Target
	// Mounts maps the top folder of each other repository that the target uses to the field that names it.
	Mounts map[string]placed.Value
	// Variables holds the values of the ${NAME} variables that were substituted into the objects.
	Variables map[string]placed.Value
	Operation operation.Operation
	// Helm is the major version of Helm in the tool that applies the target, or 0 if it does not matter.
	Helm int
	// Destination is the name or the URL of the cluster that gets the objects, if that is not the parent's.
	Destination string
	// Incomplete is set if some objects could not be built.
	Incomplete bool
	// LacksPath is set if the path that the declaration names does not exist.
	LacksPath bool
	// Skipped is set if the target has no objects because [Repository.Skips] said not to build it.
	Skipped bool

	// Folder is the path that the objects were built from, or "". Recursive is set if its subfolders were read too.
	Folder    string
	Recursive bool
	// Files are the paths of all the files that were used.
	Files []string

	Failures []*renderer.Failure
	Notes    []string
	// Private holds the values that were read from Secrets.
	Private []map[string]any
}

// Fail records a failure at the place where a value is written. id is the rule, which decides the failure's severity.
// Most rules also mark the target as incomplete.
func (t *Target) Fail(id string, at placed.Value, message, hint string) {
	t.Report(id, at, message, hint)
	t.Incomplete = t.Incomplete || id != rule.UnsetVariable && id != rule.MissingInput
}

// Report is like [Target.Fail] for a mistake that does not keep any object from being built.
func (t *Target) Report(id string, at placed.Value, message, hint string) {
	t.Failures = append(t.Failures, Failure(id, at, message, hint))
}

// Failf is [Target.Fail] with a formatted message and no hint.
func (t *Target) Failf(id string, at placed.Value, format string, arguments ...any) {
	t.Fail(id, at, fmt.Sprintf(format, arguments...), "")
}

// Failure returns a failure at the place where a value is written.
func Failure(id string, at placed.Value, message, hint string) *renderer.Failure {
	return &renderer.Failure{Rule: id, Message: message, Hint: hint, Origin: renderer.Origin{Place: at.Spot().Place()}}
}

// Note records something that was skipped or assumed.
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

// Cluster returns the destination of the target's objects, or "" if they go to the root's own cluster.
func (t *Target) Cluster() string {
	for t.Destination == "" && t.Parent != nil {
		t = t.Parent
	}
	return t.Destination
}

// IsSplit reports whether the target has Parts or is one, and so holds only some of the objects that are applied
// together.
func (t *Target) IsSplit() bool {
	return len(t.Parts) > 0 || t.Parent != nil && slices.Contains(t.Parent.Parts, t)
}

// Child returns a new target for a declaration among this target's objects.
func (t *Target) Child(object placed.Value) *Target {
	name := strings.TrimPrefix(t.NamespaceOf(object)+"/"+object.Text("metadata", "name"), "/")
	return &Target{Name: object.Text("kind") + " " + name, Parent: t, Declared: object, Private: slices.Clip(t.Private)}
}

// NamespaceOf returns an object's namespace, which defaults to the target's.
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
