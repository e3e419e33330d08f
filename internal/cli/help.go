package cli

import (
	"io"
)

const introduction = `Tells what Kubernetes will refuse in a Helm install or upgrade, at the line to edit.

  helm validate ./chart -f prod.yaml         a folder, a .tgz, repo/name or oci://
  helm validate deploy.yaml manifests/ -     plain manifests; - is stdin
  helm validate .                            what kustomize, Flux or Argo CD would apply
  helm validate ./chart --explore            also the branches that are off by default
  helm install x ./chart --post-renderer helm-validate
  helm validate version
`

const epilogue = `
Each flag but --fix, --diff, --save-cluster and --lsp is also a key of
.helm-validate.yaml, and a variable such as HELM_VALIDATE_KUBE_VERSION.
Exit status: 0 no errors, 1 errors, 2 could not run.
`

func printHelp(w io.Writer) error {
	help := introduction
	for _, group := range newOptions().groups {
		if group.title != "" {
			help += "\n" + group.title + ":\n" + group.flags.FlagUsages()
		}
	}
	_, err := io.WriteString(w, help+epilogue)
	return err
}
