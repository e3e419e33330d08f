package validate

import (
	"cmp"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// A Member is the summary of an object that [Validator.CheckRelease] needs. It does not hold the object itself, so
// a large release does not have to be in memory all at once.
type Member struct {
	title
	// ID is what [Validator.Identify] returns for the object.
	ID      Identity
	custom  bool
	invalid bool
	created bool
	// content is a hash that is equal for two copies of an object.
	content     uint64
	hooks       []string
	hookWeight  int
	ownProblems []Problem

	// These are empty for the kinds to which they do not apply.
	pods        *pods
	service     *service
	nodePorts   []nodePort
	references  []reference
	dataKeys    []string
	boundTo     []reference
	scaleTarget *Identity
}

// Circumstances are facts about an object that are not in its manifest.
type Circumstances struct {
	// Invalid is set if Check has found an error in it.
	Invalid bool
	// Created is set if Helm is sure to create the object, rather than patch or apply it.
	Created bool
	// InCRDsFolder is set if the object is in the chart's crds folder, where Helm ignores its annotations.
	InCRDsFolder bool
	// ChartVersions are the version and the appVersion of its chart, if they are known.
	ChartVersions []string
}

// A resource is an object with all that is known about it, from which a Member is made.
type resource struct {
	manifest
	Circumstances
	id     Identity
	server apiserver.Server
	hooks  []string
	pod    Path     // the path of its pod template: empty for a Pod, and nil for a kind with no pods
	texts  []string // all its strings
}

// objectRules are the rules that look at only one object. Each is in its own rule_*.go file.
var objectRules = []func(*resource) []Problem{
	floatNotation, goSyntax, imageReference, milliMemory, statefulSetName,
	versionInSelector, crlfScript, hookSpelling, refusedPod,
}

// Member prepares an object for [Validator.CheckRelease].
func (v *Validator) Member(object map[string]any, circumstances Circumstances) Member {
	r := &resource{
		manifest: newManifest(object), Circumstances: circumstances, id: v.Identify(object), server: v.server,
	}
	r.hooks = annotation.Hooks(object)
	r.pod = podTemplates[r.groupKind()]
	if r.api != crdAPI { // a CRD's strings are mostly documentation
		r.texts = make([]string, 0, 64)
		fieldpath.Visit(object, func(_ Path, value any) {
			if text, isString := value.(string); isString {
				r.texts = append(r.texts, text)
			}
		})
	}
	m := Member{
		title: r.title, ID: r.id, invalid: r.Invalid, created: r.Created,
		content: r.contentHash(), hooks: r.hooks, hookWeight: r.hookWeight(),
		custom: r.api.Lifecycle().Introduced == 0 && !catalog.BuiltinGroup(r.id.Group),
		pods:   r.pods(), service: r.service(), nodePorts: r.nodePorts(), references: r.references(),
		dataKeys: r.dataKeys(), boundTo: r.boundAccounts(), scaleTarget: r.scaleTarget(),
	}
	for _, rule := range objectRules {
		m.ownProblems = append(m.ownProblems, rule(r)...)
	}
	return m
}

// An Identity identifies an object in a cluster. Namespace is empty for a cluster-scoped kind.
type Identity struct{ Group, Kind, Namespace, Name string }

// Identify returns an object's identity. The namespace defaults to Options.Namespace.
func (v *Validator) Identify(object map[string]any) Identity {
	s := newManifest(object)
	identity := Identity{Group: s.api.Group(), Kind: s.api.Kind, Name: s.name}
	crd := v.crdOf(s)
	if !s.api.ClusterScoped() && (crd == nil || !crd.ClusterScoped) {
		identity.Namespace = cmp.Or(fieldpath.As[string](object, "metadata", "namespace"), v.options.Namespace)
	}
	return identity
}
