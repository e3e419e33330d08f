package main

import (
	"fmt"
	"os/exec"

	"helm-validate/scripts/internal/kubeconform"
)

// writeSchemas writes schemas for the peers, from the same OpenAPI data as our own. flux-schema extracts its own.
func writeSchemas(folder string, withFluxSchema bool) error {
	if err := kubeconform.WriteSchemas(folder); err != nil || !withFluxSchema {
		return err
	}
	swagger, err := kubeconform.OpenAPIFile()
	if err != nil {
		return err
	}
	extract := exec.Command("flux-schema", "extract", "k8s", swagger, "--output-dir", folder)
	if output, err := extract.CombinedOutput(); err != nil {
		return fmt.Errorf("flux-schema extract: %w\n%s", err, output)
	}
	return nil
}
