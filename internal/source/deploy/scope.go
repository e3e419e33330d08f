package deploy

import (
	"reflect"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/placed"
)

// Limits on targets that declare further targets.
const (
	maxDepth = 50
	// maxRepeats is how often a folder may apply itself, each time under another name.
	maxRepeats = 3
	maxTargets = 50_000
)

// A Scope holds all the targets that are declared, directly or indirectly, by one root target. It represents one
// cluster.
type Scope struct {
	*Repository
	// Targets lists the root first, and every other target after its parent.
	Targets []*Target
	// Nearby, if set, searches the files near a target for an object that no target in the scope applies.
	Nearby func(from *Target, reference Reference) placed.Value
	// NamesInFiles returns the names that the objects of a controller's kind have in the repository's files, whether or
	// not anything applies them.
	NamesInFiles func(kind string) []string

	objects  map[Reference][]appliedObject
	declared map[string][]placed.Value
	// unresolved holds, for each target, the references that Lookup has failed to find at least once.
	unresolved map[*Target][]Reference
}

// A Reference names an object. An empty namespace matches any namespace.
type Reference struct{ Kind, Namespace, Name string }

// Fits reports whether the reference can mean an object in a namespace. It ignores the kind and the name.
func (r Reference) Fits(namespace string) bool {
	return r.Namespace == namespace || r.Namespace == "" || namespace == ""
}

func (r Reference) String() string { return r.Kind + " " + r.Name }

// appliedObject is an object together with the target that applies it.
type appliedObject struct {
	object placed.Value
	target *Target
}

// NewScope returns a scope that contains only a root.
func NewScope(repository *Repository, root *Target) *Scope {
	s := &Scope{Repository: repository, objects: map[Reference][]appliedObject{}, declared: map[string][]placed.Value{}}
	s.unresolved = map[*Target][]Reference{}
	s.Add(root)
	return s
}

// Add appends a target whose parent is already in the scope, and indexes its objects.
func (s *Scope) Add(t *Target) {
	s.Targets = append(s.Targets, t)
	s.Index(t)
}

// Index makes a target's objects available to [Scope.Lookup], and replaces their earlier versions.
func (s *Scope) Index(t *Target) {
	for _, object := range t.Objects {
		key := Reference{Kind: object.Text("kind"), Name: object.Text("metadata", "name")}
		s.objects[key] = append(slices.DeleteFunc(s.objects[key], func(h appliedObject) bool {
			return h.target == t && h.object.File == object.File && t.NamespaceOf(h.object) == t.NamespaceOf(object)
		}), appliedObject{object, t})
	}
}

// Lookup returns the object that a target's declaration refers to. If several match, it prefers one that is
// applied together with the declaration (for a root, one in the same file). Otherwise it takes the last.
func (s *Scope) Lookup(from *Target, reference Reference) (found placed.Value) {
	for _, h := range s.objects[Reference{Kind: reference.Kind, Name: reference.Name}] {
		if !reference.Fits(h.target.NamespaceOf(h.object)) {
			continue
		} else if h.target == from.Parent && (h.target.Parent != nil || h.object.File == from.Declared.File) {
			return h.object
		}
		found = h.object
	}
	if !found.Exists() && reference.Name != "" && !slices.Contains(s.unresolved[from], reference) {
		s.unresolved[from] = append(s.unresolved[from], reference)
	}
	return found
}

// Missing returns the references that were looked up for a target, and that still match no object.
func (s *Scope) Missing(from *Target) []Reference {
	return slices.DeleteFunc(slices.Clone(s.unresolved[from]), func(reference Reference) bool {
		return s.Lookup(from, reference).Exists()
	})
}

// LookAround is like [Scope.Lookup], but falls back to the files near the declaration.
func (s *Scope) LookAround(from *Target, reference Reference) placed.Value {
	found := s.Lookup(from, reference)
	if !found.Exists() && s.Nearby != nil {
		return s.Nearby(from, reference)
	}
	return found
}

// OfKind returns all objects of a kind.
func (s *Scope) OfKind(kind string) (objects []placed.Value) {
	for _, t := range s.Targets {
		for _, object := range t.Objects {
			if object.Text("kind") == kind {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// Suggest returns a hint for a reference that matches no object, or "".
func (s *Scope) Suggest(reference Reference) string {
	if others := s.objects[Reference{Kind: reference.Kind, Name: reference.Name}]; len(others) > 0 {
		return "there is one in the namespace " + others[0].target.NamespaceOf(others[0].object)
	}
	var names []string
	for key := range s.objects {
		if key.Kind == reference.Kind {
			names = append(names, key.Name)
		}
	}
	return Suggest(reference.Name, names)
}

// Declare adds and returns the target that one of a parent's objects declares. It returns nil if the target
// exists already, as when Flux or Argo CD manages itself, or if a limit is reached.
func (s *Scope) Declare(parent *Target, object placed.Value) *Target {
	t := parent.Child(object)
	depth, repeats := 0, 0
	for above := parent; above != nil; above = above.Parent {
		depth++
		if above.Name == t.Name {
			return nil
		} else if above.Parent != nil && above.Folder == parent.Folder && above.Release == nil {
			repeats++
		}
	}
	isSame := func(other placed.Value) bool {
		return reflect.DeepEqual(other.Get("spec").Data, object.Get("spec").Data)
	}
	switch {
	case slices.ContainsFunc(s.declared[t.Name], isSame):
	case repeats > maxRepeats:
		parent.Failf(rule.InvalidBuild, object.Get("kind"), "%s applies itself in a cycle, each time under a new name",
			s.Name(parent.Folder))
	case depth > maxDepth:
		parent.Failf(rule.InvalidBuild, object.Get("kind"), "%s is nested more than %d deep", t.Name, maxDepth)
	case len(s.Targets) >= maxTargets:
		if !parent.Incomplete {
			parent.Failf(rule.InvalidBuild, object.Get("kind"),
				"the repository deploys more than %d things to one cluster", maxTargets)
		}
	default:
		s.declared[t.Name] = append(s.declared[t.Name], object)
		s.Targets = append(s.Targets, t)
		return t
	}
	return nil
}

// Sibling adds another target for the same declaration. An Application has one for each of its sources.
func (s *Scope) Sibling(t *Target) *Target {
	sibling := t.Parent.Child(t.Declared)
	s.Add(sibling)
	return sibling
}

// Supersede removes from the root the objects that another target applies too. The other target's copies are the ones
// that reach the cluster, with patches applied and variables substituted.
func (s *Scope) Supersede() {
	root, applied := s.Targets[0], map[string]bool{}
	for _, t := range s.Targets[1:] {
		if t.Release != nil && t.IsSplit() { // it has the files of its parent
			continue
		}
		for _, file := range t.Files {
			applied[s.Name(file)] = t.Release == nil && (len(t.Objects) > 0 || t.Skipped || applied[s.Name(file)])
		}
	}
	before := len(root.Objects)
	root.Objects = slices.DeleteFunc(slices.Clone(root.Objects), func(object placed.Value) bool {
		return applied[object.File]
	})
	root.Incomplete = root.Incomplete || len(root.Objects) < before
}
