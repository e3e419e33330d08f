package applier

import (
	"slices"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
)

// The hook types that Argo CD runs: its own, and those of Helm that it translates.
var (
	argoHookTypes = []string{"PreSync", "Sync", "PostSync", "SyncFail", "PreDelete", "PostDelete"}
	helmHookTypes = []string{"pre-install", "pre-upgrade", "post-install", "post-upgrade", "pre-delete", "post-delete"}
)

// argoIgnores reports whether Argo CD skips an object because it is a hook of a type that Argo CD does not run, such
// as Skip or Helm's test.
func argoIgnores(object map[string]any) bool {
	has := func(key string, values ...string) bool {
		return slices.ContainsFunc(values, func(value string) bool { return Marker{Key: key, Value: value}.On(object) })
	}
	annotations := fieldpath.As[map[string]any](object, "metadata", "annotations")
	switch {
	case has(argoHook.Key, argoHookTypes...):
		return false
	case has(argoHook.Key, "Skip"):
		return true
	case has(annotation.Hook, helmHookTypes...):
		return false
	case annotations[argoHook.Key] != nil:
		return true
	}
	return annotations[annotation.Hook] != nil && annotations[annotation.Hook] != "crd-install"
}
