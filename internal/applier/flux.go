package applier

import (
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// fluxIgnores reports whether kustomize-controller leaves an object alone, whether or not the cluster has it.
func fluxIgnores(object map[string]any) bool {
	isKustomizeFile := object["kind"] == "Kustomization" &&
		strings.HasPrefix(fieldpath.As[string](object, "apiVersion"), "kustomize.config.k8s.io/")
	return isKustomizeFile || fluxOption("ssa", "Ignore").On(object) || fluxOption("reconcile", "disabled").On(object)
}
