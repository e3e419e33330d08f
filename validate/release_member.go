package validate

import (
	"cmp"
	"slices"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/referent"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// A Member summarises one object of a release, with just what [Validator.CheckRelease] needs. It does not hold the
// object itself, so a large release does not have to be in memory all at once.
type Member struct {
	title
	// ID is what [Validator.Identify] returns for the object.
	ID Identity
	// SkipSelector, if set, makes [Validator.CheckRelease] leave out the warnings about this object's selector.
	SkipSelector bool
	// hasOperator is set for a custom resource whose operator may create further objects.
	hasOperator bool
	templated   bool
	invalid     bool
	created     bool
	// content is a hash that is equal for two copies of an object.
	content    uint64
	hooks      []string
	hookWeight int
	// transient is set for a hook that Helm deletes once the hooks of its event have succeeded.
	transient    bool
	surroundings *referent.Surroundings
	ownProblems  []Problem

	// Each of the following fields is empty unless it applies to the object's kind.
	pods       *pods
	labelled   *labelled
	selector   *selector
	nodePorts  []nodePort
	references []reference
	provides   []referent.Object
	boundTo    []subject
	writable   []string
	// mentions holds the short string values of the object if hasOperator is set. Any of them may be the name of an
	// object that the operator creates.
	mentions    []string
	scaleTarget *Identity
	// installed holds the labels, selector and references of the object that this one replaces, if there is one.
	installed *Member
}

// Circumstances are facts about an object that are not in its manifest.
type Circumstances struct {
	// Invalid is set if [Validator.Check] has found an error in the object.
	Invalid bool
	// Created is set if Helm is sure to create the object, rather than patch or apply it.
	Created bool
	// InCRDsFolder is set if the object is in the chart's crds folder, where Helm ignores its annotations.
	InCRDsFolder bool
	// ChartVersions are the version and the appVersion of the object's chart, if they are known.
	ChartVersions []string
	// Templated is set if a chart's template printed the object.
	Templated bool
	// Replaces, if set, is the installed version of the object.
	Replaces map[string]any
	// Surroundings, if set, describes the operation, and the objects outside the release that the object may refer to.
	Surroundings *referent.Surroundings
}

// A resource is an object with all that is known about it, from which a Member is made.
type resource struct {
	manifest
	Circumstances
	id     Identity
	server apiserver.Server
	hooks  []string
	pod    Path     // the path of its pod template: empty for a Pod, and nil for a kind with no pods
	texts  []string // all the string values in the object
}

// objectRules are the rules that look at only one object. They are defined in the rule_*.go files.
var objectRules = []func(*resource) []Problem{
	floatNotation, goSyntax, imageReference, milliMemory, statefulSetName,
	versionInSelector, crlfScript, hookSpelling, endlessHook, refusedPod, embeddedSyntax,
	rootUser, probePort, tinyMemory, undefinedVariable, unlistedSubPath, unparsableField, misspeltSyncOption,
	changedCustomReference,
}

// Member prepares an object for [Validator.CheckRelease].
func (v *Validator) Member(object map[string]any, circumstances Circumstances) Member {
	r := &resource{
		manifest: newManifest(object), Circumstances: circumstances, id: v.Identify(object), server: v.server,
	}
	r.Surroundings = cmp.Or(r.Surroundings, &referent.Surroundings{})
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
		title: r.title, ID: r.id, invalid: r.Invalid, created: r.Created, templated: r.Templated,
		hasOperator: r.hasOperator(), content: r.contentHash(), surroundings: r.Surroundings,
		hooks: r.hooks, hookWeight: r.hookWeight(),
		transient: slices.Contains(annotation.List(object, annotation.HookDeletePolicy), "hook-succeeded"),
		pods:      r.pods(), labelled: r.labelled(), selector: r.selector(), nodePorts: r.nodePorts(),
		references: append(r.references(), r.hostNames()...), provides: referent.Of(object, r.id.Namespace),
		boundTo: r.boundAccounts(), writable: r.writableKinds(), scaleTarget: r.scaleTarget(),
	}
	if r.Replaces != nil && (m.labelled != nil || m.selector != nil || m.references != nil) {
		old := &resource{manifest: newManifest(r.Replaces), id: r.id, pod: r.pod}
		m.installed = &Member{labelled: old.labelled(), selector: old.selector(), references: old.references()}
	}
	if m.hasOperator {
		m.mentions = slices.DeleteFunc(slices.Clone(r.texts), func(text string) bool { return len(text) > longestName })
	}
	for _, rule := range objectRules {
		m.ownProblems = append(m.ownProblems, rule(r)...)
	}
	return m
}

const longestName = 253

// passiveKinds are the common custom kinds that only configure something. Their controllers create nothing.
var passiveKinds = []string{
	"ServiceMonitor", "PodMonitor", "PrometheusRule", "GrafanaDashboard", "VerticalPodAutoscaler",
	"HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute", "ReferenceGrant",
	"IngressRoute", "Middleware", "VirtualService", "DestinationRule", "CiliumNetworkPolicy",
}

func (r *resource) hasOperator() bool {
	isCustom := r.api.Lifecycle().Introduced == 0 && !catalog.BuiltinGroup(r.id.Group)
	return isCustom && !slices.Contains(passiveKinds, r.id.Kind) && !referent.IsMaker(r.id.Group, r.id.Kind)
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
