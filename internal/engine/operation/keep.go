package operation

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// A keeper is the annotation that keeps an applier from deleting an object.
type keeper struct{ name, value string }

var keepers = map[Applier]keeper{
	HelmCLI:       {"helm.sh/resource-policy", "keep"},
	FluxHelm:      {"helm.sh/resource-policy", "keep"},
	FluxKustomize: {"kustomize.toolkit.fluxcd.io/prune", "disabled"},
	ArgoCD:        {"argocd.argoproj.io/sync-options", "Prune=false"},
}

func (k keeper) String() string { return k.name + "=" + k.value }

func (k keeper) keeps(object map[string]any) bool {
	annotated, _ := annotationOf(object, k.name)
	// Flux takes a label too, and Argo CD a list.
	isLabelled := k == keepers[FluxKustomize] && fieldpath.As[string](object, "metadata", "labels", k.name) == k.value
	return isLabelled || slices.Contains(strings.Split(strings.ReplaceAll(annotated, " ", ""), ","), k.value)
}
