// Package annotation has the names of Helm's annotations, and reads their values.
package annotation

import (
	"strings"

	"helm-validate/internal/base/fieldpath"
)

const (
	// Filename is how Helm 4 tells a post-renderer which template made a document.
	Filename = "postrenderer.helm.sh/postrender-filename"
	// Hook lists the events at which Helm creates an object.
	Hook = "helm.sh/hook"
	// HookWeight orders the hooks of one event.
	HookWeight = "helm.sh/hook-weight"
	// HookDeletePolicy lists the moments at which Helm deletes a hook.
	HookDeletePolicy = "helm.sh/hook-delete-policy"
)

// List splits a comma-separated annotation as Helm does. It returns nil if the object does not have it.
func List(object map[string]any, name string) []string {
	value, isSet := fieldpath.As[any](object, "metadata", "annotations", name).(string)
	if !isSet {
		return nil
	}
	return strings.Split(strings.ToLower(strings.Join(strings.Fields(value), "")), ",")
}

// Hooks returns the events at which Helm creates an object, or nil if the object is not a hook.
func Hooks(object map[string]any) []string { return List(object, Hook) }
