package annotation

import (
	"strings"

	"helm-validate/internal/base/fieldpath"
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
