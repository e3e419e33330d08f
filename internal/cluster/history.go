package cluster

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"helm-validate/internal/base/fieldpath"
)

// A Revision is one install or upgrade in the history of a release.
type Revision struct {
	Number int
	// Status is Helm's status, such as deployed, failed or pending-upgrade.
	Status string

	record map[string]any
}

// A Release is Helm's stored record of a revision.
type Release struct {
	Manifest string
	// Hooks holds the release's hooks, which are not part of Manifest. Path is the name of the hook's template.
	Hooks []struct{ Path, Manifest string }
	// Config holds the values that the user gave.
	Config map[string]any
	Chart  struct {
		Metadata struct{ Name, Version string }
		Values   map[string]any
	}
	// ApplyMethod records how the revision was applied. It is "ssa" if Helm 4 used server-side apply.
	ApplyMethod string `json:"apply_method"`
}

// History returns the revisions of a release, oldest first. It reads Helm's records directly, because importing
// Helm's storage package would link in SQL drivers.
func (c *Client) History(ctx context.Context, release, namespace string) ([]Revision, error) {
	records := Reference{API: API{"v1", "Secret"}, Namespace: namespace}
	switch c.driver {
	case "", "secret", "secrets":
	case "configmap", "configmaps":
		records.Kind = "ConfigMap"
	default:
		return nil, fmt.Errorf("releases cannot be read from HELM_DRIVER=%s", c.driver)
	}
	list, err := c.endpoint(records).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,name=" + release})
	if err != nil {
		return nil, err
	}
	history := make([]Revision, len(list.Items))
	for i, item := range list.Items {
		number, _ := strconv.Atoi(item.GetLabels()["version"])
		history[i] = Revision{number, item.GetLabels()["status"], item.Object}
	}
	slices.SortFunc(history, func(a, b Revision) int { return a.Number - b.Number })
	return history, nil
}

// Release unpacks the revision's record.
func (r Revision) Release() (release Release, err error) {
	var stored io.Reader = strings.NewReader(fieldpath.As[string](r.record, "data", "release"))
	if r.record["kind"] == "Secret" {
		stored = base64.NewDecoder(base64.StdEncoding, stored)
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, stored))
	if err == nil {
		err = json.NewDecoder(unzipped).Decode(&release)
	}
	if err != nil {
		return Release{}, fmt.Errorf("the record of revision %d: %w", r.Number, err)
	}
	return release, nil
}
