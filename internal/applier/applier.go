// Package applier describes the programs that send objects to a cluster: Helm, Flux's two controllers, and Argo CD.
// Each program is described by one [Applier], so that the engine tests its fields, and never which program it is.
package applier

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// An Applier describes how one program sends objects to a cluster. The comments below call it "the program".
type Applier struct {
	// Name is the program's name in messages.
	Name string
	// Manager is the name under which the server records the fields that the program sets.
	Manager string
	// AdoptedManager is the field manager whose fields the program takes over before its first server-side apply of an
	// object.
	AdoptedManager string
	// IsController is set if the program runs in the cluster and applies a repository. An object that one release needs
	// may then be created by another part of the repository.
	IsController bool
	// KeepsHistory is set if the program stores each revision of a release in the cluster.
	KeepsHistory bool
	// OnlyTemplates is set if the program uses Helm just to render, as helm template does. There is then no release
	// history, no lookup and no limit on the size of a release.
	OnlyTemplates bool
	// SubstitutesVariables is set if ${NAME} in the program's input may be replaced with a variable's value.
	SubstitutesVariables bool
	// RefusesRepeats is set if the program passes a release's manifests through kustomize, which refuses a repeated
	// key or object even if the copies are equal.
	RefusesRepeats bool
	// ReinstallsRenamedChart is set if the program uninstalls and reinstalls a release when its chart's name changes.
	ReinstallsRenamedChart bool
	// LastCopyWins is set if the program accepts two objects with the same name, and applies the last.
	LastCopyWins bool
	// UsesLastApplied is set if, without server-side apply, the program copies each object into the
	// last-applied-configuration annotation.
	UsesLastApplied bool
	// ServerSideHint tells the user how to turn on server-side apply.
	ServerSideHint string
	// NamespaceHint tells the user how to give objects a default namespace.
	NamespaceHint string
	// RerunHint tells the user how to have a changed Job replaced, if the way for Helm does not apply.
	RerunHint string
	// AnnotatesObjects is set if the program adds an annotation to each object, and fails if an existing annotation is
	// null.
	AnnotatesObjects bool
	// DecodesObjects is set if the program decodes objects into their Go types, so that a wrong type is certain to
	// fail.
	DecodesObjects bool
	// RunsDependencyBuild is set if the program gets a chart's missing dependencies as helm dependency build does.
	RunsDependencyBuild bool
	// Ignores, if set, reports whether the program skips an object and never sends it.
	Ignores func(object map[string]any) bool
	// ObeysLiveMarkers is set if the program also skips an object when Ignores is true for its live version in the
	// cluster.
	ObeysLiveMarkers bool

	// Keep is the marker that stops the program from deleting an object that is no longer rendered.
	Keep Marker
	// NoUpdate lists the markers that make a refused update harmless: the program then recreates the object, or leaves
	// it as it is.
	NoUpdate []Marker
	// Each of these markers changes how one object is sent: with server-side apply, with client-side apply, by
	// replacing it, or without validation.
	ServerSide, ClientSide, Replace, NoValidation Marker
}

// HelmCLI is the helm command. It is also used for plain manifests, whose applier is not known.
var HelmCLI = &Applier{Name: "Helm", Manager: "helm", AdoptedManager: "helm", KeepsHistory: true, Keep: helmKeep}

// FluxHelm is Flux's helm-controller, which installs and upgrades with Helm's SDK.
var FluxHelm = &Applier{
	Name:                   "Flux",
	Manager:                "helm-controller",
	AdoptedManager:         "helm-controller",
	IsController:           true,
	SubstitutesVariables:   true,
	KeepsHistory:           true,
	RefusesRepeats:         true,
	ReinstallsRenamedChart: true,
	Keep:                   helmKeep,
}

// FluxKustomize is Flux's kustomize-controller.
var FluxKustomize = &Applier{
	Name:                 "Flux",
	Manager:              "kustomize-controller",
	IsController:         true,
	SubstitutesVariables: true,
	NamespaceHint:        "set spec.targetNamespace in the Kustomization",
	RerunHint:            "annotate the Job with kustomize.toolkit.fluxcd.io/force: enabled, which runs it again",
	Ignores:              fluxIgnores,
	ObeysLiveMarkers:     true,
	Keep:                 fluxOption("prune", "disabled"),
	NoUpdate:             []Marker{fluxOption("force", "enabled"), fluxOption("ssa", "IfNotPresent")},
}

// FluxOperator is the Flux Operator, which applies the objects of a ResourceSet.
var FluxOperator = &Applier{
	Name:         "the Flux Operator",
	Manager:      "flux-operator",
	IsController: true,
	Keep:         Marker{Key: "fluxcd.controlplane.io/prune", Value: "disabled", Lenient: true},
	NoUpdate:     []Marker{{Key: "fluxcd.controlplane.io/force", Value: "enabled", Lenient: true}},
}

// Kustomize is used for a chart that kustomize renders, and that kubectl is assumed to apply.
var Kustomize = &Applier{Name: "kustomize", Manager: "kubectl", OnlyTemplates: true, RefusesRepeats: true}

// ArgoCD is Argo CD's application controller, which applies as kubectl does.
var ArgoCD = &Applier{
	Name:                "Argo CD",
	Manager:             "argocd-controller",
	AdoptedManager:      "kubectl-client-side-apply",
	IsController:        true,
	OnlyTemplates:       true,
	LastCopyWins:        true,
	UsesLastApplied:     true,
	ServerSideHint:      "add ServerSideApply=true to the Application's syncOptions",
	NamespaceHint:       "set spec.destination.namespace in the Application",
	RerunHint:           "make the Job a hook with argocd.argoproj.io/hook: Sync, which runs it in each sync",
	AnnotatesObjects:    true,
	RunsDependencyBuild: true,
	Ignores:             argoIgnores,
	Keep:                syncOption("Prune=false"),
	NoUpdate:            []Marker{argoHook, syncOption("Force=true")},
	ServerSide:          syncOption("ServerSideApply=true"),
	ClientSide:          syncOption("ServerSideApply=false"),
	Replace:             syncOption("Replace=true"),
	NoValidation:        syncOption("Validate=false"),
}

// ArgoCDSets is Argo CD's ApplicationSet controller, which creates Applications.
var ArgoCDSets = &Applier{
	Name: "Argo CD", Manager: "argocd-applicationset-controller", IsController: true, DecodesObjects: true,
}

var (
	helmKeep = Marker{Key: "helm.sh/resource-policy", Value: "keep"}
	argoHook = Marker{Key: "argocd.argoproj.io/hook"}
)

func fluxOption(name, value string) Marker {
	return Marker{Key: "kustomize.toolkit.fluxcd.io/" + name, Value: value, Lenient: true}
}

func syncOption(option string) Marker {
	return Marker{Key: "argocd.argoproj.io/sync-options", Value: option}
}

// OwnsFinalizers reports whether all of an object's finalizers are Argo CD's, whose names the user cannot choose.
func OwnsFinalizers(object map[string]any) bool {
	return !slices.ContainsFunc(fieldpath.As[[]any](object, "metadata", "finalizers"), func(name any) bool {
		return !strings.Contains(fieldpath.As[string](name), ".argocd.argoproj.io")
	})
}

// A Marker is an annotation with which an object asks an applier for special treatment. The zero Marker matches no
// object.
type Marker struct {
	// Key is the annotation's name. Value must be one of the annotation's comma-separated items. If Value is empty, any
	// value matches.
	Key, Value string
	// Lenient is set if the marker may also be a label, and its value is compared without regard to case.
	Lenient bool
}

func (m Marker) String() string { return m.Key + "=" + m.Value }

// On reports whether an object has the marker.
func (m Marker) On(object map[string]any) bool {
	annotation := fieldpath.As[string](object, "metadata", "annotations", m.Key)
	switch {
	case m.Lenient:
		label := fieldpath.As[string](object, "metadata", "labels", m.Key)
		return strings.EqualFold(annotation, m.Value) || strings.EqualFold(label, m.Value)
	case m.Value == "":
		return m.Key != "" && annotation != ""
	}
	return slices.Contains(strings.Split(strings.ReplaceAll(annotation, " ", ""), ","), m.Value)
}
