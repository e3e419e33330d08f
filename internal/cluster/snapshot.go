package cluster

import (
	"bytes"
	"slices"

	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/referent"
	"helm-validate/validate"
)

// HeaderAPI is the API of a cluster file's header document. Its apiVersion identifies the file format. Every later
// release of helm-validate must be able to read that format.
var HeaderAPI = API{"helm-validate/v1", "Cluster"}

// The kinds that are used from a cluster file, besides CRDs and the parameters of policies.
var (
	NamespaceAPI     = API{"v1", "Namespace"}
	LimitRangeAPI    = API{"v1", "LimitRange"}
	QuotaAPI         = API{"v1", "ResourceQuota"}
	NodeAPI          = API{"v1", "Node"}
	VolumeAPI        = API{"v1", "PersistentVolume"}
	PolicyAPI        = API{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"}
	BindingAPI       = API{"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding"}
	PriorityClassAPI = API{"scheduling.k8s.io/v1", "PriorityClass"}
	RuntimeClassAPI  = API{"node.k8s.io/v1", "RuntimeClass"}
	StorageClassAPI  = API{"storage.k8s.io/v1", "StorageClass"}
	IngressClassAPI  = API{"networking.k8s.io/v1", "IngressClass"}

	// ClassAPIs are the kinds that pods, PersistentVolumeClaims and Ingresses refer to by name.
	ClassAPIs = []API{PriorityClassAPI, RuntimeClassAPI, StorageClassAPI, IngressClassAPI}
	// SecretAPI is the API of Secrets. A Secret is never saved. If a cluster file has one, its values are not kept.
	SecretAPI = API{"v1", "Secret"}
)

// SameKind reports whether two APIs differ at most in their version.
func (a API) SameKind(other API) bool { return a.Kind == other.Kind && a.Group() == other.Group() }

// A Snapshot is the content of a cluster file: the objects that the cluster is assumed to have.
type Snapshot struct {
	Header
	Objects []map[string]any
	// Referents indexes the objects that pods and routes can refer to by name. Secrets appear only here, without their
	// values, and not in Objects.
	Referents referent.Set
}

// A Header is the document of kind Cluster in a cluster file. It describes the API server: its version, APIs and
// feature gates. It is optional in a hand-written file.
type Header struct {
	KubeVersion string `json:"kubeVersion,omitempty"`
	// APIs, if not empty, lists everything that the cluster serves: each group/version and group/version/Kind.
	APIs []string `json:"apis,omitempty"`
	// FeatureGates holds the API server's gates that are not at their defaults.
	FeatureGates validate.FeatureGates `json:"featureGates,omitempty"`
	// Complete, if true, makes checks assume that an object missing from the file does not exist in the cluster. That
	// does not apply to the kinds in Unread.
	Complete bool     `json:"complete,omitempty"`
	Unread   []Unread `json:"unread,omitempty"`
}

// Unread is a kind whose objects may be missing from the file.
type Unread struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Reason     string `json:"reason,omitempty"`
}

// HasAll reports whether the snapshot has all of the cluster's objects of a kind.
func (h Header) HasAll(api API) bool {
	isUnread := func(u Unread) bool { return api.SameKind(API{u.APIVersion, u.Kind}) }
	return h.Complete && !slices.ContainsFunc(h.Unread, isUnread)
}

// Covers reports whether an object of a kind is assumed not to exist if the snapshot lacks it. A file that is not
// marked complete covers the kinds of which it has at least one object.
func (s *Snapshot) Covers(api API) bool { return s.HasAll(api) || !s.Complete && s.Of(api) != nil }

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
