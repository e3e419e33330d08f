// Package admission foretells what one cluster has against an object that is valid in any:
// Pod Security, limit ranges, admission policies, and the namespaces and classes that it
// lacks. The verdicts come from Kubernetes' own code. This package finds the fields at fault.
package admission

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
	"helm-validate/validate"
)

// A Basis says what an objection foretells.
type Basis int

const (
	// None is for problems that are not admission's.
	None Basis = iota
	// Request is the server's answer to the object itself, which a dry run would show.
	Request
	// Later is what happens once the object is stored, as when its pods are refused.
	Later
	// Demand is the user's own rule, which holds whatever the cluster says.
	Demand
)

// Grounds are what is known of an objection besides its place and its words.
type Grounds struct {
	Basis Basis
	// Echo holds the words that a server's answer has if it makes the same objection.
	Echo []string
	// About tells it from the other objections of its rule to an object, wherever in that it stands.
	About string
	// Remedy, if set, holds fields that would end it.
	Remedy *Remedy
}

// A Remedy is fields that the map at a path lacks. The map may be absent too.
type Remedy struct {
	Path   fieldpath.Path
	Fields map[string]any
}

// EchoedBy reports whether a server's words make the same objection.
func (g Grounds) EchoedBy(words string) bool {
	return len(g.Echo) > 0 && !slices.ContainsFunc(g.Echo, func(echo string) bool { return !strings.Contains(words, echo) })
}

// An Objection is one thing that admission has against an object.
type Objection struct {
	validate.Problem
	Grounds
}

// Unchecked names a policy that applies to an object, or may, and says why its verdict is not known.
type Unchecked struct{ Policy, Reason string }

// A Chain is all that stands between a valid object and its storage. It admits anything
// until [Chain.For] gives it a release.
type Chain struct {
	// Cluster is nil without a cluster file.
	Cluster *Cluster
	// PodSecurity is the user's demand.
	PodSecurity Level
	KubeVersion validate.KubeVersion

	release Release
	// own are the release's objects, firstHooks those of them that are sent before the rest,
	// and installed their earlier manifests.
	own, firstHooks, installed stock
	active                     bool
}

// A Release is what an operation adds to the cluster, and how.
type Release struct {
	// Objects are those of the kinds in [Chain.Dependencies], and Installed their earlier manifests.
	Objects, Installed []map[string]any
	// FirstEvent is that of the hooks which run before the manifests are sent.
	FirstEvent string
	// NewNamespace is created if the cluster lacks it.
	NewNamespace string
	// HookMayAddNamespaces reports whether there may come to be any other.
	HookMayAddNamespaces func() bool
	// Mark returns an object as Helm sends it. It is nil for plain manifests.
	Mark func(map[string]any) map[string]any
	// LiveNamespace, if set, returns a namespace of the cluster itself, or nil.
	LiveNamespace func(name string) map[string]any
}

func (r Release) sendsFirst(object map[string]any) bool {
	return slices.Contains(validate.Hooks(object), r.FirstEvent)
}

// Dependencies returns the kinds of which a release's objects bear on the admission of its others.
func (c Chain) Dependencies() []cluster.API {
	if c.Cluster == nil {
		return []cluster.API{cluster.NamespaceAPI}
	}
	return c.Cluster.dependencies
}

// For returns the chain that the objects of a release meet.
func (c Chain) For(release Release) Chain {
	c.release, c.own, c.installed = release, newStock(release.Objects), newStock(release.Installed)
	c.firstHooks = newStock(slices.DeleteFunc(slices.Clone(release.Objects), func(object map[string]any) bool { return !release.sendsFirst(object) }))
	c.active = c.Cluster != nil || c.PodSecurity != Level{} || release.LiveNamespace != nil ||
		slices.ContainsFunc(c.own.of(cluster.NamespaceAPI), setsPodSecurity)
	return c
}

// Idle reports whether the chain admits anything, so that nobody need ask.
func (c Chain) Idle() bool { return !c.active }

// A review is the passage of one object through a chain.
type review struct {
	Chain
	validator *validate.Validator
	request   validate.Request
	id        validate.Identity
	// present are the release's objects that the cluster has by the time that this one is sent.
	present stock

	objections []Objection
	unchecked  []Unchecked
}

// Admit judges a request that the server's validation accepts.
func (c Chain) Admit(validator *validate.Validator, request validate.Request) ([]Objection, []Unchecked) {
	r := &review{Chain: c, validator: validator, request: request, id: validator.Identify(request.Object), present: c.own}
	if c.release.sendsFirst(request.Object) {
		r.present = c.firstHooks
	}
	pod, template := validator.Pod(request.Object)
	if pod != nil {
		r.checkPodSecurity(subject{pod, template})
	}
	if c.Cluster == nil {
		return r.objections, nil
	}
	r.checkNamespace()
	if pod != nil {
		pod = r.checkPodLimits(subject{pod, template})
	}
	r.checkClaimLimits()
	r.checkClasses(subject{pod, template})
	r.checkPolicies(subject{pod, template})
	return r.objections, r.unchecked
}

// A subject is the object under review, or one that a controller makes from its template.
type subject struct {
	object   map[string]any
	template fieldpath.Path
}

func (s subject) isMadeLater() bool { return len(s.template) > 0 }

func (r *review) creates() bool {
	return r.request.Hook || r.request.Installed == nil && r.request.Live == nil
}

// earlier returns the object that the request replaces.
func (r *review) earlier() map[string]any {
	if r.request.Live != nil {
		return r.request.Live
	}
	return r.request.Installed
}

func (r *review) title() string { return strings.TrimSpace(r.id.Kind + " " + r.id.Name) }

// titleOf is such as "Pod a" or "the pods of Deployment b".
func (r *review) titleOf(s subject) string {
	switch {
	case !s.isMadeLater():
		return r.title()
	case s.object["kind"] == claimKind:
		return "the claims of " + r.title()
	}
	return "the pods of " + r.title()
}

// isWritten reports whether the manifest itself has a field of a subject.
func (r *review) isWritten(s subject, path fieldpath.Path) bool {
	value, _ := s.template.Join(path).Get(r.request.Object)
	return value != nil
}

// refuse adds the cluster's refusal of a subject. That of a template is a warning, since the
// operation itself succeeds.
func (r *review) refuse(s subject, o Objection) {
	if o.Path, o.Basis = s.template.Join(o.Path), Request; len(o.Path) == 0 {
		o.Path = fieldpath.New("kind")
	}
	if s.isMadeLater() {
		if o.Basis = Later; !o.Warning {
			o.Warning, o.Message = true, o.Message+" (they will not be created)"
		}
	}
	r.objections = append(r.objections, o)
}
