// Command helm-validate gives the Kubernetes API server's verdict on a Helm chart, offline,
// at the line to edit. It is a Helm plugin, and a post-renderer.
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
