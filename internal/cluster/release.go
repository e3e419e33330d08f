package cluster

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// Manifest returns what helm get manifest prints for the deployed revision of a release,
// and whether there is one. Helm's storage package would bring SQL drivers along.
func (c *Client) Manifest(release, namespace string) (string, bool, error) {
	kind := "Secret"
	switch driver := os.Getenv("HELM_DRIVER"); driver {
	case "", "secret", "secrets":
	case "configmap", "configmaps":
		kind = "ConfigMap"
	default:
		return "", false, fmt.Errorf("--cluster cannot read releases from HELM_DRIVER=%s; pass helm get manifest to --upgrade-from", driver)
	}
	records, err := c.list("v1/"+kind, namespace, "owner=helm,status=deployed,name="+release)
	if err != nil {
		return "", false, explain("list "+strings.ToLower(kind)+"s in the namespace "+namespace, err)
	} else if len(records) == 0 {
		return "", false, nil
	}
	latest := slices.MaxFunc(records, func(a, b map[string]any) int { return revision(a) - revision(b) })
	var stored io.Reader = strings.NewReader(fieldpath.As[string](latest, "data", "release"))
	if kind == "Secret" {
		stored = base64.NewDecoder(base64.StdEncoding, stored)
	}
	var record struct{ Manifest string }
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, stored))
	if err == nil {
		err = json.NewDecoder(unzipped).Decode(&record)
	}
	if err != nil {
		return "", false, explain("read the release "+release, err)
	}
	return record.Manifest, true, nil
}

func revision(record map[string]any) int {
	number, _ := strconv.Atoi(fieldpath.As[string](record, "metadata", "labels", "version"))
	return number
}
