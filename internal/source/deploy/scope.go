package deploy

import (
	"fmt"
	"reflect"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/source/placed"
)

// The bounds on targets that declare further targets.
const (
	deepest = 50
	// mostRepeats is how often a folder may apply itself, each time under another name.
	mostRepeats = 3
	mostTargets = 50_000
)

// A Scope is all that is reached from one root, which stands for one cluster.
type Scope struct {
	*Repository
	// Targets start with the root. Each comes after its parent.
	Targets []*Target
	// Nearby, if set, finds an object that the root does not lead to, in the files near a target.
	Nearby func(from *Target, reference Reference) placed.Value

	objects  map[Reference][]held
	declared map[string][]placed.Value
}

// A Reference names an object. With no namespace, it fits any.
type Reference struct{ Kind, Namespace, Name string }

// Fits reports whether a reference may mean an object of its kind and name that is in a namespace.
func (r Reference) Fits(namespace string) bool {
	return r.Namespace == namespace || r.Namespace == "" || namespace == ""
}

func (r Reference) String() string { return r.Kind + " " + r.Name }

// held is an object, and the target that applies it.
type held struct {
	object placed.Value
	target *Target
}

// NewScope returns one that has only its root.
func NewScope(repository *Repository, root *Target) *Scope {
	s := &Scope{Repository: repository, objects: map[Reference][]held{}, declared: map[string][]placed.Value{}}
	s.Add(root)
	return s
}

// Add appends a target whose parent is already in the scope, and indexes its objects.
func (s *Scope) Add(t *Target) {
	s.Targets = append(s.Targets, t)
	s.Index(t)
}

// Index lets the objects of a target be found, in place of any that it had before.
func (s *Scope) Index(t *Target) {
	for _, object := range t.Objects {
		key := Reference{Kind: object.Text("kind"), Name: object.Text("metadata", "name")}
		s.objects[key] = append(slices.DeleteFunc(s.objects[key], func(h held) bool {
			return h.target == t && h.object.File == object.File && t.NamespaceOf(h.object) == t.NamespaceOf(object)
		}), held{object, t})
	}
}

// Lookup returns the object that a target's declaration refers to. It prefers one that is
// applied together with the declaration, or in a root is in the same file, and then the last.
func (s *Scope) Lookup(from *Target, reference Reference) (found placed.Value) {
	for _, h := range s.objects[Reference{Kind: reference.Kind, Name: reference.Name}] {
		if !reference.Fits(h.target.NamespaceOf(h.object)) {
			continue
		} else if h.target == from.Parent && (h.target.Parent != nil || h.object.File == from.Declared.File) {
			return h.object
		}
		found = h.object
	}
	return found
}

// LookAround is [Scope.Lookup] that goes on to the files nearby.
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

// Meant is the hint for a reference that finds nothing. It may be empty.
func (s *Scope) Meant(reference Reference) string {
	if others := s.objects[Reference{Kind: reference.Kind, Name: reference.Name}]; len(others) > 0 {
		return "there is one in the namespace " + others[0].target.NamespaceOf(others[0].object)
	}
	var names []string
	for key := range s.objects {
		if key.Kind == reference.Kind {
			names = append(names, key.Name)
		}
	}
	slices.Sort(names)
	if meant := spelling.Nearest(reference.Name, slices.Values(names)); meant != "" {
		return "did you mean " + meant + "?"
	}
	return ""
}

// Declare adds the target of one of a parent's objects. It returns nil for one that is
// there already, as it is where Flux or Argo CD manages itself, and for one too many.
func (s *Scope) Declare(parent *Target, object placed.Value) *Target {
	t := parent.Child(object)
	depth, repeats := 0, 0
	for above := parent; above != nil; above = above.Parent {
		if depth++; above.Name == t.Name {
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
	case repeats > mostRepeats:
		parent.Fail(rule.InvalidBuild, object.Get("kind"), fmt.Sprintf("%s applies itself in a cycle, each time under a new name", s.Name(parent.Folder)), "")
	case depth > deepest:
		parent.Fail(rule.InvalidBuild, object.Get("kind"), fmt.Sprintf("%s is nested more than %d deep", t.Name, deepest), "")
	case len(s.Targets) >= mostTargets:
		if !parent.Incomplete {
			parent.Fail(rule.InvalidBuild, object.Get("kind"), fmt.Sprintf("the repository deploys more than %d things to one cluster", mostTargets), "")
		}
	default:
		s.declared[t.Name], s.Targets = append(s.declared[t.Name], object), append(s.Targets, t)
		return t
	}
	return nil
}

// Sibling adds another target for the same declaration, as each source of an Application is.
func (s *Scope) Sibling(t *Target) *Target {
	sibling := t.Parent.Child(t.Declared)
	s.Add(sibling)
	return sibling
}

// Supersede takes from the root the objects that it applies to itself through another
// target, which has them as they reach the cluster.
func (s *Scope) Supersede() {
	root, applied := s.Targets[0], map[string]bool{}
	for _, t := range s.Targets[1:] {
		for _, file := range t.Files {
			applied[s.Name(file)] = t.Release == nil && (len(t.Objects) > 0 || applied[s.Name(file)])
		}
	}
	before := len(root.Objects)
	root.Objects = slices.DeleteFunc(slices.Clone(root.Objects), func(object placed.Value) bool { return applied[object.File] })
	root.Incomplete = root.Incomplete || len(root.Objects) < before
}
