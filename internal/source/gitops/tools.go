package gitops

import (
	"helm-validate/internal/source/argocd"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/flux"
	"helm-validate/internal/source/helmfile"
	"helm-validate/internal/source/kustomize"
)

// newBuilders returns the tools whose files can be roots.
func newBuilders(request Request) []deploy.Builder {
	return []deploy.Builder{
		kustomize.Builder{},
		&helmfile.Builder{Environment: request.Environment},
	}
}

// newControllers returns the tools that follow declarations, ready for one repository.
func newControllers() controllers {
	return controllers{
		&flux.Controller{},
		&argocd.Controller{},
	}
}
