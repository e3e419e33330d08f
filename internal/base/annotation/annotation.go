// Package annotation has the names of Helm's annotations, and reads their values.
package annotation

const (
	// Filename is how Helm 4 tells a post-renderer which template made a document.
	Filename = "postrenderer.helm.sh/postrender-filename"
	// Hook lists the events at which Helm creates an object.
	Hook = "helm.sh/hook"
	// HookWeight orders the hooks of one event.
	HookWeight = "helm.sh/hook-weight"
)
