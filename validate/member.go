package validate

import (
	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/catalog"
)

// A Member is what the rules across a release need to know of an object. It does not hold
// the object, so a release of any size need not be in memory at once.
type Member struct {
	title
	// ID is what [Validator.Identify] returns for the object.
	ID      Identity
	custom  bool
	invalid bool
	created bool
	// content is equal for two copies of an object.
	content    uint64
	hooks      []string
	hookWeight int
	pitfalls   []Problem

	// These are empty for the kinds that have no such thing.
	pods        *pods
	service     *service
	nodePorts   []nodePort
	references  []reference
	dataKeys    []string
	boundTo     []reference
	scaleTarget *Identity
}

// Circumstances are what is known of an object, and does not stand in it.
type Circumstances struct {
	// Invalid is set if Check has found an error in it.
	Invalid bool
	// Created is set if Helm is sure to create the object, rather than patch or apply it.
	Created bool
	// InCRDsFolder is set if Helm takes it from crds/, where its annotations mean nothing to Helm.
	InCRDsFolder bool
	// ChartVersions are the version and the appVersion of its chart, if they are known.
	ChartVersions []string
}

// A resource is an object that is being made a member.
type resource struct {
	manifest
	Circumstances
	id    Identity
	minor int
	hooks []string
	pod   Path     // of its pod template, if it has one
	texts []string // all its strings
}

// pitfallRules need no other object. Each has a file of its own.
var pitfallRules = []func(*resource) []Problem{
	floatNotation, goSyntax, imageReference, milliMemory, statefulSetName, versionInSelector, crlfScript, hookSpelling, refusedPod,
}

// Member prepares an object for [Validator.CheckRelease].
func (v *Validator) Member(object map[string]any, circumstances Circumstances) Member {
	r := &resource{manifest: newManifest(object), Circumstances: circumstances, id: v.Identify(object), minor: v.minor, hooks: annotation.Hooks(object)}
	r.pod = podTemplates[r.groupKind()]
	if r.api != crdAPI { // whose strings are documentation
		r.texts = make([]string, 0, 64)
		fieldpath.Visit(object, func(_ Path, value any) {
			if text, isString := value.(string); isString {
				r.texts = append(r.texts, text)
			}
		})
	}
	m := Member{
		title: r.title, ID: r.id, invalid: r.Invalid, created: r.Created, content: r.contentHash(), hooks: r.hooks, hookWeight: r.hookWeight(),
		custom: r.api.Lifecycle().Introduced == 0 && !catalog.BuiltinGroup(r.id.Group),
		pods:   r.pods(), service: r.service(), nodePorts: r.nodePorts(), references: r.references(),
		dataKeys: r.dataKeys(), boundTo: r.boundAccounts(), scaleTarget: r.scaleTarget(),
	}
	for _, rule := range pitfallRules {
		m.pitfalls = append(m.pitfalls, rule(r)...)
	}
	return m
}
