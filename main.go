// Command helm-validate reports what Kubernetes will refuse in a Helm install or upgrade, and points at the line to
// edit. It is a Helm plugin, a post-renderer and a language server.
package main

import (
	_ "embed"
	"os"

	"helm-validate/internal/cli"
	_ "helm-validate/internal/cli/collector"
)

//go:embed plugin.yaml
var pluginManifest string

func main() {
	os.Exit(cli.Main(pluginManifest))
}
