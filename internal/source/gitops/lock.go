package gitops

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
)

// checkLock records a failure if helm dependency build would refuse a chart's Chart.lock. The digest in that file
// covers the dependencies of both Chart.yaml and the lock.
func checkLock(r *deploy.Repository, t *deploy.Target, folder string) {
	file := path.Join(folder, "Chart.lock")
	var metadata helmchart.Metadata
	var lock helmchart.Lock
	if len(r.Objects(file)) == 0 || yaml.Unmarshal([]byte(r.Text(file)), &lock) != nil ||
		yaml.Unmarshal([]byte(r.Text(path.Join(folder, "Chart.yaml"))), &metadata) != nil ||
		metadata.APIVersion != helmchart.APIVersionV2 || metadata.Validate() != nil {
		return // Helm's loader reports what is malformed
	}
	// Helm first replaces the name of a repository with its URL, which is not known here.
	namesRepository := func(d *helmchart.Dependency) bool {
		return strings.HasPrefix(d.Repository, "@") || strings.HasPrefix(d.Repository, "alias:")
	}
	both, err := json.Marshal([][]*helmchart.Dependency{metadata.Dependencies, lock.Dependencies})
	if err == nil && lock.Digest != fmt.Sprintf("sha256:%x", sha256.Sum256(both)) &&
		!slices.ContainsFunc(metadata.Dependencies, namesRepository) {
		t.Fail(rule.InvalidBuild, r.Objects(file)[0].Get("digest"),
			"Chart.lock is out of sync with Chart.yaml, so helm dependency build fails",
			"run helm dependency update "+r.Name(folder))
	}
}
