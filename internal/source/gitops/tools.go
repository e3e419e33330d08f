package gitops

import (
	"helm-validate/internal/source/argocd"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/flux"
	"helm-validate/internal/source/kustomize"
)

// builders are the tools whose files can be roots.
var builders = []deploy.Builder{
	kustomize.Builder{},
}

// newControllers returns the tools that follow declarations, ready for one repository.
func newControllers() controllers {
	return controllers{
		&flux.Controller{},
		argocd.Controller{},
	}
}
