package cluster

import (
	"bytes"
	"slices"

	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
)

// HeaderAPI is that of the document which heads a cluster file. Its version is that of the
// stored format, and every later release must read it.
var HeaderAPI = API{"helm-validate/v1", "Cluster"}

// The kinds that a cluster file is read for, besides CRDs and the parameters of policies.
var (
	NamespaceAPI     = API{"v1", "Namespace"}
	LimitRangeAPI    = API{"v1", "LimitRange"}
	PolicyAPI        = API{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"}
	BindingAPI       = API{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding"}
	PriorityClassAPI = API{"scheduling.k8s.io/v1", "PriorityClass"}
	RuntimeClassAPI  = API{"node.k8s.io/v1", "RuntimeClass"}
	StorageClassAPI  = API{"storage.k8s.io/v1", "StorageClass"}
	IngressClassAPI  = API{"networking.k8s.io/v1", "IngressClass"}

	// ClassAPIs are the kinds of which only the names count.
	ClassAPIs = []API{PriorityClassAPI, RuntimeClassAPI, StorageClassAPI, IngressClassAPI}
	// SecretAPI is never saved, nor read from a cluster file.
	SecretAPI = API{"v1", "Secret"}
)

// APIOf returns the apiVersion and the kind of an object.
func APIOf(object map[string]any) API {
	return API{fieldpath.As[string](object, "apiVersion"), fieldpath.As[string](object, "kind")}
}

// SameKind reports whether two APIs differ at most in their version.
func (a API) SameKind(other API) bool { return a.Kind == other.Kind && a.Group() == other.Group() }

// A Snapshot is the content of a cluster file: objects that the cluster is taken to have.
type Snapshot struct {
	Header
	Objects []map[string]any
}

// A Header says what objects cannot. A file that is written by hand need not have one.
type Header struct {
	KubeVersion string `json:"kubeVersion,omitempty"`
	// APIs, if there are any, are all that the cluster serves: each group/version, and each group/version/Kind.
	APIs []string `json:"apis,omitempty"`
	// Complete says that what the file lacks, the cluster lacks too, but for the Unread kinds.
	Complete bool     `json:"complete,omitempty"`
	Unread   []Unread `json:"unread,omitempty"`
}

// Unread is a kind of which a file may lack objects.
type Unread struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Reason     string `json:"reason,omitempty"`
}

// HasAll reports whether the cluster has no objects of a kind but those of the snapshot.
func (h Header) HasAll(api API) bool {
	return h.Complete && !slices.ContainsFunc(h.Unread, func(u Unread) bool { return api.SameKind(API{u.APIVersion, u.Kind}) })
}

// Of returns the objects of a kind, in any version.
func (s *Snapshot) Of(api API) (objects []map[string]any) {
	for _, object := range s.Objects {
		if api.SameKind(APIOf(object)) {
			objects = append(objects, object)
		}
	}
	return objects
}

// YAML returns the text of the file. Keys are sorted, so equal snapshots have equal texts.
func (s *Snapshot) YAML() ([]byte, error) {
	header, err := yaml.Marshal(s.Header)
	if err != nil {
		return nil, err
	}
	documents := [][]byte{append([]byte("apiVersion: "+HeaderAPI.Version+"\nkind: "+HeaderAPI.Kind+"\n"), header...)}
	for _, object := range s.Objects {
		text, err := yaml.Marshal(object)
		if err != nil {
			return nil, err
		}
		documents = append(documents, text)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}
