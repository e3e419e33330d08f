package argocd

import (
	"cmp"
	"strings"

	"helm-validate/internal/source/placed"
)

// destinationOf returns the URL or the name of an Application's cluster, or "" for the one that Argo CD runs in.
func destinationOf(spec placed.Value) string {
	destination := cmp.Or(spec.Text("destination", "server"), spec.Text("destination", "name"))
	if destination == "in-cluster" || strings.HasPrefix(destination, "https://kubernetes.default.svc") {
		return ""
	}
	return destination
}
