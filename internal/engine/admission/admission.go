// Package admission predicts, offline, why a particular cluster would reject an otherwise valid object: Pod
// Security, LimitRanges, ValidatingAdmissionPolicies, or a namespace or class that the cluster does not have.
// Kubernetes' own code makes the decisions. This package adds the path of the field that causes each one.
package admission

import (
	"slices"
	"strings"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
	"helm-validate/validate"
)

// A Stage says when, and by whom, an [Objection] would be raised.
type Stage int

const (
	// None is for problems that do not come from admission.
	None Stage = iota
	// Request means that the API server objects to the request itself, as a dry run would show.
	Request
	// AfterCreate means that the object is stored and fails afterwards, as when a Deployment's pods are rejected.
	AfterCreate
	// UserRequested means that the user asked for the check with --pod-security, whatever the cluster enforces.
	UserRequested
)

// Details holds the details of an objection other than its path and message.
type Details struct {
	Stage Stage
	// ServerText lists substrings that are all in the API server's response if the server raises the same objection.
	ServerText []string
	// About tells this objection apart from others with the same rule and object, for example by the name of the
	// policy. Unlike the path, About stays the same when the object is edited.
	About string
	// RefusesPods is set if the object is a workload whose pods will not be created.
	RefusesPods bool
	// IsTolerated is set if the namespace warns about the object, and expressly enforces a level that allows it.
	IsTolerated bool
	// Remedy, if not nil, holds the fields that the user could add to resolve the objection.
	Remedy *Remedy
}

// A Remedy is a set of fields to add to the map at Path. That map may not exist yet.
type Remedy struct {
	Path   fieldpath.Path
	Fields map[string]any
}

// MatchesResponse reports whether a response from the API server raises the same objection.
func (d Details) MatchesResponse(response string) bool {
	isMissing := func(text string) bool { return !strings.Contains(response, text) }
	return len(d.ServerText) > 0 && !slices.ContainsFunc(d.ServerText, isMissing)
}

// An Objection is one error or warning from admission about an object.
type Objection struct {
	validate.Problem
	Details
}

// Unchecked names a policy that may apply to an object but could not be evaluated, and gives the reason.
type Unchecked struct{ Policy, Reason string }

// A Chain models the API server's admission chain. Call [Chain.For] before use: until then, the chain checks nothing.
type Chain struct {
	// Cluster is the content of the cluster file, a saved copy of a cluster's objects. It is nil if there is none.
	Cluster *Cluster
	// PodSecurity is the level that the user asked for with --pod-security.
	PodSecurity Level
	KubeVersion validate.KubeVersion

	release    Release
	own        objectsByKind // the release's objects
	firstHooks objectsByKind // the release's hooks that are sent before its other objects
	installed  objectsByKind // the objects of the installed revision
	active     bool
}

// A Release describes what an install or upgrade adds to the cluster.
type Release struct {
	// Objects holds the release's objects of the kinds in [Chain.Dependencies]. Installed holds the same
	// for the installed revision.
	Objects, Installed []map[string]any
	// FirstEvent is the hook event that runs before the manifests are sent, such as pre-install.
	FirstEvent string
	// NewNamespace is the namespace that --create-namespace creates if it does not exist.
	NewNamespace string
	// HookMayAddNamespaces reports whether a hook may create other namespaces.
	HookMayAddNamespaces func() bool
	// AddOwnership adds Helm's ownership labels and annotations to an object. It is nil for plain manifests.
	AddOwnership func(map[string]any) map[string]any
	// Live, if not nil, gets an object or a list from the live cluster. It returns nil if the read fails.
	Live func(cluster.Reference) map[string]any
}

func (r Release) sendsFirst(object map[string]any) bool {
	return slices.Contains(annotation.Hooks(object), r.FirstEvent)
}

// Dependencies returns the kinds that admission looks up. A release's objects of these kinds can
// affect the admission of its other objects.
func (c Chain) Dependencies() []cluster.API {
	if c.Cluster == nil {
		return builtInDependencies
	}
	return c.Cluster.dependencies
}

// For returns a copy of the chain that is set up for the objects of one release.
func (c Chain) For(release Release) Chain {
	isSentLater := func(object map[string]any) bool { return !release.sendsFirst(object) }
	c.release = release
	c.own = indexByKind(release.Objects)
	c.firstHooks = indexByKind(slices.DeleteFunc(slices.Clone(release.Objects), isSentLater))
	c.installed = indexByKind(release.Installed)
	c.active = c.Cluster != nil || c.PodSecurity != Level{} || release.Live != nil ||
		c.own.of(cluster.LimitRangeAPI) != nil ||
		slices.ContainsFunc(c.own.of(cluster.NamespaceAPI), setsPodSecurity)
	return c
}

// Idle reports whether the chain has nothing to check, so that callers can skip Admit.
func (c Chain) Idle() bool { return !c.active }

// A review is the state of one call of Admit.
type review struct {
	Chain
	validator *validate.Validator
	request   validate.Request
	id        validate.Identity
	// present holds the release's objects that already exist when this one is sent.
	present objectsByKind

	objections []Objection
	unchecked  []Unchecked
}

func (c Chain) newReview(validator *validate.Validator, request validate.Request) *review {
	r := &review{Chain: c, validator: validator, request: request, present: c.own}
	r.id = validator.Identify(request.Object)
	if c.release.sendsFirst(request.Object) {
		r.present = c.firstHooks
	}
	return r
}

// Admit runs the admission checks on a request that has passed the API server's validation.
func (c Chain) Admit(validator *validate.Validator, request validate.Request) ([]Objection, []Unchecked) {
	r := c.newReview(validator, request)
	typed, template := validator.Pod(request.Object)
	pod := cluster.Encode(typed)
	if pod != nil {
		r.checkPodSecurity(subject{pod, template})
	}
	if c.Cluster == nil {
		// A dry run checks the object itself better than we can, but it does not cover the pods and
		// PersistentVolumeClaims that are created from the object's templates.
		if len(template) > 0 {
			r.checkPodLimits(subject{pod, template})
			r.checkClaimLimits()
			r.checkPodClasses(subject{pod, template})
		}
		return r.objections, nil
	}
	r.checkNamespace()
	if pod != nil {
		pod = r.checkPodLimits(subject{pod, template})
	}
	r.checkClaimLimits()
	r.checkPodClasses(subject{pod, template})
	r.checkIngressClass()
	r.checkPolicies(subject{pod, template})
	return r.objections, r.unchecked
}

// A subject is what a check looks at: the object under review, or a Pod or PersistentVolumeClaim that
// a controller will create from a template in that object.
type subject struct {
	object   map[string]any
	template fieldpath.Path // where the template is in the object under review; empty for that object itself
}

func (s subject) isFromTemplate() bool { return len(s.template) > 0 }

func (r *review) creates() bool {
	return r.request.Hook || r.request.Installed == nil && r.request.Live == nil
}

// previous returns the object that the request replaces.
func (r *review) previous() map[string]any {
	if r.request.Live != nil {
		return r.request.Live
	}
	return r.request.Installed
}

func (r *review) title() string { return strings.TrimSpace(r.id.Kind + " " + r.id.Name) }

// titleOf names a subject for a message, as in "Pod a" or "the pods of Deployment b".
func (r *review) titleOf(s subject) string {
	switch {
	case !s.isFromTemplate():
		return r.title()
	case s.object["kind"] == claimKind:
		return "the claims of " + r.title()
	}
	return "the pods of " + r.title()
}

// isWritten reports whether a field of a subject is set in the manifest, and not only by a default.
func (r *review) isWritten(s subject, path fieldpath.Path) bool {
	value, _ := s.template.Join(path).Get(r.request.Object)
	return value != nil
}

// refuse records the cluster's objection to a subject. If the subject is created from a template, the
// objection is only a warning, because the install or upgrade itself succeeds.
func (r *review) refuse(s subject, o Objection) {
	o.Path = s.template.Join(o.Path)
	o.Stage = Request
	o.Evidence = slices.Concat(o.Evidence, o.ServerText)
	if len(o.Path) == 0 {
		o.Path = fieldpath.New("kind")
	}
	if s.isFromTemplate() {
		o.Stage = AfterCreate
		if !o.Warning {
			o.Warning = true
			o.RefusesPods = s.object["kind"] != claimKind
			o.Message += " (they will not be created)"
		}
	}
	r.objections = append(r.objections, o)
}
