// Package referent describes the objects that other objects refer to by name, such as the Secret that a pod reads.
// It keeps the names of keys and ports, and never a value, so nothing that it returns is secret.
package referent

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// These are the kinds that can be referred to.
const (
	Secret         = "Secret"
	ConfigMap      = "ConfigMap"
	Service        = "Service"
	ServiceAccount = "ServiceAccount"
	Claim          = "PersistentVolumeClaim"
	Role           = "Role"
	ClusterRole    = "ClusterRole"
)

var groups = map[string]string{
	Secret: "", ConfigMap: "", Service: "", ServiceAccount: "", Claim: "",
	Role: "rbac.authorization.k8s.io", ClusterRole: "rbac.authorization.k8s.io",
}

// IsKind reports whether objects of a kind can be referred to.
func IsKind(group, kind string) bool {
	wanted, known := groups[kind]
	return known && group == wanted
}

// An ID names an object. Use [NewID] to make one.
type ID struct{ Kind, Namespace, Name string }

// NewID returns an ID. An empty namespace means the default one.
func NewID(kind, namespace, name string) ID {
	if kind == ClusterRole {
		return ID{Kind: kind, Name: name}
	}
	return ID{kind, cmp.Or(namespace, "default"), name}
}

func (id ID) String() string { return id.Kind + " " + id.Name }

// IsAutomatic reports whether Kubernetes itself creates the object in every namespace.
func (id ID) IsAutomatic() bool {
	return id.Kind == ServiceAccount && id.Name == "default" || id.Kind == ConfigMap && id.Name == "kube-root-ca.crt"
}

// An Object summarises an object that others can refer to by name.
type Object struct {
	ID
	// Keys are the data keys of a Secret or ConfigMap. Ports are the ports of a Service.
	Keys  []string
	Ports []Port
	// BinaryKeys are those of Keys that are in a ConfigMap's binaryData, which environment variables cannot read.
	BinaryKeys []string
	// Open is set if the object may have more keys or ports than are listed, or copies in other namespaces.
	Open bool
	// Derived is set if a controller creates the object for another one, as cert-manager does for a Certificate.
	// Owned is set if it is also deleted together with that other object.
	Derived, Owned bool
	// Kept is set if an upgrade leaves the object in the cluster even when the new manifests lack it. [Of]
	// does not set this field.
	Kept bool
}

// A Port is a port of a Service. Name may be empty.
type Port struct{ Name, Number string }

// Of returns the objects that can be referred to once the given object exists. The first is the object itself,
// if [IsKind] is true for it. The rest are those that controllers create for it. namespace is used if the object
// has no metadata.namespace.
func Of(object map[string]any, namespace string) (objects []Object) {
	namespace = cmp.Or(fieldpath.As[string](object, "metadata", "namespace"), namespace)
	kind, name := fieldpath.As[string](object, "kind"), fieldpath.As[string](object, "metadata", "name")
	group, _, hasGroup := strings.Cut(fieldpath.As[string](object, "apiVersion"), "/")
	if !hasGroup {
		group = ""
	}
	if IsKind(group, kind) && name != "" {
		objects = append(objects, describe(NewID(kind, namespace, name), object))
	}
	for _, m := range makers[groupKind{group, kind}] {
		for _, made := range m.names(object) {
			o := Object{ID: NewID(m.kind, namespace, made), Open: true, Derived: true}
			if m.complete != nil {
				m.complete(&o, object)
			}
			objects = append(objects, o)
		}
	}
	return objects
}

func describe(id ID, object map[string]any) Object {
	o := Object{ID: id}
	switch id.Kind {
	case Secret, ConfigMap:
		for _, section := range []string{"data", "stringData", "binaryData"} {
			o.Keys = slices.AppendSeq(o.Keys, maps.Keys(fieldpath.As[map[string]any](object, section)))
		}
		o.BinaryKeys = slices.Collect(maps.Keys(fieldpath.As[map[string]any](object, "binaryData")))
		o.Open = isHandledByController(object)
	case Service:
		for _, port := range fieldpath.As[[]any](object, "spec", "ports") {
			number, _ := fieldpath.Text(fieldpath.As[any](port, "port"))
			o.Ports = append(o.Ports, Port{fieldpath.As[string](port, "name"), number})
		}
		o.Open = fieldpath.As[string](object, "spec", "type") == "ExternalName"
	}
	return o
}

// A Set holds objects by their ID. Several objects may have the same ID.
type Set map[ID][]Object

// Add adds objects to the set.
func (s Set) Add(objects ...Object) {
	for _, o := range objects {
		s[o.ID] = append(s[o.ID], o)
	}
}
